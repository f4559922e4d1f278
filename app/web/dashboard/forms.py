"""The forms of the account pages."""

from flask_wtf import FlaskForm
from wtforms import PasswordField, StringField
from wtforms.validators import EqualTo, InputRequired, Length, NoneOf, Regexp

from catlab.app.web.dashboard.passwords import MAX_PASSWORD_LENGTH, MIN_PASSWORD_LENGTH, plain_name


class LoginForm(FlaskForm):
    name = StringField("Name", [InputRequired()], filters=[plain_name])
    password = PasswordField("Password", [InputRequired()])


class NewPasswordForm(FlaskForm):
    password = PasswordField(
        "New password",
        [InputRequired(), Length(MIN_PASSWORD_LENGTH, MAX_PASSWORD_LENGTH)],
        description=f"At least {MIN_PASSWORD_LENGTH} characters.",
    )
    repeated = PasswordField(
        "The same password again",
        [InputRequired(), EqualTo("password", "The two passwords differ.")],
    )


class JoinForm(NewPasswordForm):
    name = StringField(
        "Name",
        [
            InputRequired(),
            Length(max=64),
            Regexp(r"\w[\w .@+'-]*\Z", message="Use letters, digits, spaces and . @ + ' - only."),
            NoneOf(["catlab"], "The log uses this name for catlab's own changes."),
        ],
        filters=[plain_name],
        description="You log in with it, and it stands beside your changes in the log.",
    )


class ChangePasswordForm(NewPasswordForm):
    current = PasswordField("Current password", [InputRequired()])
