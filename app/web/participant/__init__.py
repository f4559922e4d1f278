"""What participants' browsers talk to: the study's page, its files and the API."""
