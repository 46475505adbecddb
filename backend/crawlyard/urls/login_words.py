"""Recognises how sites say "log in" and "log out", in their URLs and on their links."""

# ruff: noqa: RUF001

from collections.abc import Sequence

from crawlyard.urls.words import UrlWords, vocabulary

_RUN_TOGETHER = vocabulary("do user member account admin auth session wp sso force ajax app web")
"""What applications write straight in front of the word, as in `dologout`."""


def _spellings(text: str) -> frozenset[str]:
    return frozenset(first + it for first in ("", *_RUN_TOGETHER) for it in vocabulary(text))


_LOGOUT = _spellings(
    """
    log-out log-off sign-out sign-off log-me-out sign-me-out logged-out un-login de-auth
    deauthenticate end-session session-end destroy-session session-destroy sessions-destroy
    kill-session close-session session-close invalidate-session terminate-session
    abmelden abmeldung ausloggen déconnexion déconnecter cerrar-sesión desconectar
    terminar-sessão encerrar-sessão disconnetti uitloggen afmelden logga-ut logg-ut log-ud log-af
    kirjaudu-ulos wyloguj odhlásit odhlášení kijelentkezés deconectare çıkış-yap oturumu-kapat
    выйти вийти ログアウト サインアウト 退出登录 登出 注销 로그아웃
    """
)
_LOGOUT_ALONE = vocabulary("exit quit bye disconnect salir sair esci çıkış выход вихід 退出 keluar")
"""Beside other words, these mean something else."""
_LOGIN = _spellings(
    """
    log-in log-on sign-in sign-on logged-in signed-in session-new sessions-new authenticate
    anmelden anmeldung einloggen connexion connecter iniciar-sesión iniciar-sessão accedi inloggen
    aanmelden logga-in logg-inn log-ind kirjaudu zaloguj přihlásit přihlášení bejelentkezés
    giriş-yap войти вход увійти ログイン サインイン 登录 登入 로그인
    """
)
_SINGLE_SIGN_ON = vocabulary("sso auth oauth oauth2 authorize saml saml2 oidc")
_SIGN_ON_KEYS = vocabulary("client-id response-type redirect-uri")
PROSE = vocabulary(
    """
    how why what when where who to the a an your my our its of for and or is are can should not
    about guide tips explained
    """
)
"""Words of a headline, which no application puts in the name of a command."""


def _holds(words: Sequence[str], phrases: frozenset[str]) -> bool:
    runs = ("".join(words[at : at + count]) for at in range(len(words)) for count in (1, 2, 3))
    return not phrases.isdisjoint(runs)


def is_logout(words: Sequence[str]) -> bool:
    """Whether a short name or label means "log out". A headline about logging out does not."""
    if "".join(words) in _LOGOUT_ALONE:
        return True
    return len(words) <= 4 and PROSE.isdisjoint(words) and _holds(words, _LOGOUT)


def is_login(words: Sequence[str]) -> bool:
    return len(words) <= 4 and mentions_login(words)


def mentions_login(words: Sequence[str]) -> bool:
    return "how" not in words and _holds(words, _LOGIN)


def is_sign_on_request(address: UrlWords) -> bool:
    """Whether it is a step of OAuth or SAML, which carries a nonce and changes nothing."""
    keys = {it.name for it in address.parameters}
    return "samlrequest" in keys or len(keys & _SIGN_ON_KEYS) > 1


def is_login_url(url: str) -> bool:
    address = UrlWords.of(url)
    names = [it.words for route in address.routes() for it in route[-2:]]
    names += [segment.words for it in address.parameters for segment in it.commands()]
    ends_in_sign_on = bool(address.segments) and address.segments[-1].name in _SINGLE_SIGN_ON
    return any(map(is_login, names)) or ends_in_sign_on or is_sign_on_request(address)
