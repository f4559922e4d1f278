from catlab.app.design import load_study


def test_the_transfer_learners_join_the_comparison_on_the_main_experiment():
    assert {"hdp", "autoencoder"} <= set(load_study("semi-supervised").models.compare)
