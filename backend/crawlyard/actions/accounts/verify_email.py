from uuid import UUID

from crawlyard.actions.accounts.mail import Letter, link_to, post_letter
from crawlyard.actions.platform import Platform
from crawlyard.domain.accounts.tokens import LINK_SECONDS, issue_token, read_token
from crawlyard.domain.accounts.users import User
from crawlyard.errors import Invalid


async def send_verification_link(platform: Platform, user: User) -> None:
    _refuse_if_verified(user)
    if not await platform.mail_limit.allows(f"verify {user.id} {user.email}", LINK_SECONDS):
        return
    token = issue_token(
        platform.keys, "btrix:verify", LINK_SECONDS, user_id=str(user.id), email=user.email
    )
    text = (
        "A Crawlyard account has this address. If you chose its password, confirm the address "
        "with this link within an hour. If you did not, do not use the link: you can take the "
        "account over with 'Forgot your password?' on the login page."
    )
    link = link_to(platform, "/verify", token=token)
    await post_letter(
        platform, Letter(user.email, "Confirm your address", text, link, LINK_SECONDS)
    )


async def verify_email(platform: Platform, token: str) -> None:
    claims = read_token(platform.keys, "btrix:verify", token)
    user = await platform.users.find(UUID(claims["user_id"])) if claims else None
    if not user or not claims or claims["email"] != user.email:
        raise Invalid("verify_user_bad_token", "The link is not valid, or has expired.")
    _refuse_if_verified(user)
    await platform.users.update_if_unchanged(user, is_verified=True)


def _refuse_if_verified(user: User) -> None:
    if user.is_verified:
        raise Invalid("verify_user_already_verified", "This address is already confirmed.")
