import asyncio
import re

import pytest

from crawlyard.capture.action_guard import ActionGuard
from crawlyard.capture.credentials import Credentials
from crawlyard.content.action_marks import read_marks
from crawlyard.urls.actions import action_in, action_in_submission

SITE = "https://a.test"
ACTIONS = """
/index.php?title=Harbour&action=rollback&from=192.0.2.2&token=9f2c41d07be6%2B%5C
/index.php?title=Harbour&action=markpatrolled&rcid=4 /index.php?title=Harbour&action=watch
/index.php?title=Special:UserLogout&returnto=Harbour /wiki/Special:Userlogout /wiki/Spezial:Abmelden
/wp-admin/post.php?post=7&action=trash /wp-admin/edit.php?zap=7&_wpnonce=0a1b2c3d4e
/wp-login.php?action=logout /wp-admin/post-new.php /?add-to-cart=12 /cart/?remove_item=c4ca42
/course/mod.php?sesskey=Xb3kT9qLmZ&hide=4 /doku.php?id=start&do=revert&rev=1 /doku.php?sectok=ab12cd
/issue7?@action=retire /index.php?action=logout;sesc=1a2b /index.php?task=articles.unpublish&cid=3
/index.php?option=com_x&0123456789abcdef0123456789abcdef=1 /flag/bookmark/1?token=Zx81kQ-p0w
/admin/shop/order/3/delete/ /posts/delete/3 /posts/my-first-post/destroy /posts/3/like
/posts/3/archive /delete.php?id=3 /deleteUser.do?name=bo /user_delete.php /Tags/Delete?id=3
/items/7:cancel /?delete=3 /?del=3 /?page=delete&id=3 /?r=post/delete&id=3
/index.php?/posts/3/delete /?_method=DELETE /comments/approve/9 /vote?id=9 /account/delete
/cache/clear /clear-cache /notifications/mark-all-read /files/delete/report.pdf
/get.php?file=report.pdf&op=zap&token=a1b2c3d4 /cart/add/5 /?cmd=deletecomment /admin/tags/delete
/admin/log/clear /admin/posts/trash/7 /trash.php?id=3 /tickets/close/7 /cart/add?id=7
/index.php?step=delete&id=3 /?accion=eliminar&id=3 /doku.php?id=start&do=edit
/feature?_wpnonce=abc123def4&redirect_uri=/ /attachments/7?csrf_token=abc123def4&detach=1
/hide?id=3&auth=ab12cd34 /viewtopic.php?t=1&watch=topic&hash=ab12cd34 /index.php/Admin/Delete/bo
/wiki/Harbour/delete /beitrag/3/l%C3%B6schen /#/posts/3/delete /logout /logout.html /LogOff
/Account/SignOut /users/sign_out /log-out/ /log%20out /dologout.jsp /session/end-session
/blog/logout /?logout /?do=sign-off /?q=user/logout /ucp.php?mode=logout /exit /abmelden
/se-d%C3%A9connecter /cerrar-sesion /logout;jsessionid=1 /auth/logout_all /logmeout
"""
PAGES = """
/ /help/how-to-delete-your-account /how-to-delete /blog/delete-files /2024/05/remove-stains
/docs/delete /docs/sql-delete.html /manual/commands/rollback /tags/logout-buttons /why-we-log-out
/wiki/Delete /wiki/Logout /wiki/Log_out /index.php/Rollback /index.php/How_to_delete_a_page
/index.php?title=Delete&oldid=7 /index.php?title=Logout&action=history /wiki/Talk:Delete
/index.php?title=Special:Log&type=delete /doku.php?id=delete /search?q=delete /search?q=log+out
/?s=how+to+delete /login?next=/logout /posts?status=trash /admin/auth/user/1/change/
/admin/shop/order/add/ /admin/shop/order/?publish_date__year=2024 /archive/2020 /2020/archive
/watch?v=dQw4w9 /subscribe /followers /users/3/followers /deleted-items /catalog-outlet
/design-office /blogoutline /news/cancel-culture /?action=view&id=3 /?mode=archive
/files/report.pdf?token=a1b2c3d4e5 /download?id=3&token=a1b2c3d4e5 /files/3?token=a1b2c3d4e5
/get?id=3&token=a1b2c3d4&expires=1900000000 /x?X-Amz-Security-Token=a1b2c3d4&X-Amz-Signature=1
/export.php?action=download&_wpnonce=0a1b2c3d4e /pluginfile.php/3/notes.pdf?sesskey=Xb3kT9qLmZ
/list?pageToken=CgwI1a2b3c /list?next_token=a1b2c3d4 /prices?token=ETH /img/delete.png /author/mark
/mark/notes /politics/government-shutdown /2020/05/shutdown/ /news/2019/archive
/t/clear-cache-problem/1234 /liste?annonce=123 /posts/3/edit /watch/7 /?start=20&key=a1b2c3d4
/authorize?response_type=code&client_id=a&nonce=a1b2c3d4 /?delete=0
/articles/12/how-to-remove-a-stain
"""


@pytest.mark.parametrize("path", ACTIONS.split())
def test_a_url_that_does_something_is_an_action(path):
    assert action_in(SITE + path)


@pytest.mark.parametrize("path", PAGES.split())
def test_a_page_or_a_signed_download_is_none(path):
    assert action_in(SITE + path) is None


@pytest.mark.parametrize(
    ("path", "is_action"),
    [
        ("/static/delete/icon.svg", False),
        ("/js/logout.js", False),
        ("/load.php?modules=oojs-ui.icons&image=logOut", False),
        ("/api/items?token=a1b2c3d4", False),
        ("/ajax.php?action=get_items&_wpnonce=0a1b2c3d4e", False),
        ("/ajax.php?action=zap&_wpnonce=0a1b2c3d4e", True),
        ("/pixel.gif?action=delete&id=3", True),
        ("/api/items/3/delete", True),
    ],
)
def test_what_a_page_loads_may_carry_a_token_to_read(path, is_action):
    assert bool(action_in(SITE + path, "loaded")) == is_action


@pytest.mark.parametrize(
    ("method", "path", "body", "is_action"),
    [
        ("DELETE", "/items/7", b"", True),
        ("POST", "/items/7/like", b"", True),
        ("POST", "/api.php", b"action=rollback&title=Harbour", True),
        ("POST", "/graphql", b'{"query": "mutation X($a: ID) { gone: deletePost(id: $a) }"}', True),
        ("POST", "/graphql", b'{"query": "mutation { refreshToken { jwt } }"}', False),
        ("POST", "/graphql", b'{"query": "{ deletedPosts { id } }"}', False),
        ("POST", "/service.php?sesskey=Xb3kT9qLmZ", b'[{"methodname": "get_courses"}]', False),
        ("POST", "/items/7", b"_method=put&title=New", True),
        ("POST", "/api", b'--x\r\nContent-Disposition: a; name="action"\r\n\r\ndelete\r\n', True),
        ("POST", "/search", b"q=delete&csrf=a1b2c3d4", False),
        ("POST", "/api.php", b"action=options&change=limit%3D50&token=a1b2c3d4", True),
        ("POST", "/api.php", b"action=options&optionname=skin", True),
        ("POST", "/ajax.php", b"action=save-widget&id=3", True),
        ("POST", "/me/preferences", b'{"key": "dark", "value": true}', True),
        ("POST", "/api/settings/update", b"", True),
        ("POST", "/graphql", b'{"query": "mutation { setUserPreference(a: 1) { id } }"}', True),
        ("POST", "/api/settings", b'{"locale": "en"}', False),
        ("POST", "/api/settings/get", b"value=theme", False),
        ("POST", "/fields/options", b"value=har", False),
        ("POST", "/ajax.php", b"action=get_saved_options", False),
        ("POST", "/livewire/update", b'{"value": 2}', False),
    ],
)
def test_a_script_may_post_to_read(method, path, body, is_action):
    assert bool(action_in_submission(method, SITE + path, {}, body)) == is_action


def test_a_method_in_a_header_counts():
    assert "PUT" in action_in_submission(
        "POST", SITE + "/me", {"x-http-method-override": "put"}, b""
    )


@pytest.mark.parametrize(
    ("markup", "is_action"),
    [
        ("<a href=/?q=logout>Log out</a>", True),
        ("<a href=/index.php/Logout>Log out</a>", True),
        ("<h3><a href=/logout>Log out</a></h3>", True),
        ("<a href=/x.php?n=3>Delete this post</a>", True),
        ("<a href=/x.php?n=3>Löschen</a>", True),
        ("<a href=/x.php?n=3>Move to trash</a>", True),
        ("<a href=/clear-cache>Clear cache</a>", True),
        ("<h2><a href=/posts/3/delete>Delete</a></h2>", True),
        ("<a href=/index.php/Logout>Logout</a>", False),
        ("<a href=/doku.php?id=delete>Delete</a>", False),
        ("<a href=/doku.php?id=linux:shutdown>shutdown</a>", False),
        ("<a href=/comments.php?status=trash>Trash (3)</a>", False),
        ("<a href=/search?q=delete>delete</a>", False),
        ("<a href=/docs/delete>DELETE</a>", False),
        ("<a href=/articles/3>Delete</a><a href=/articles/4>Otters</a>", False),
        ("<a href=/articles/3>Remove rust</a>", False),
        ("<a href=/articles/3>Cancel</a>", False),
        ("<h2><a href=/clear-skies/>Clear skies</a></h2>", False),
        ("<a href=/logout/ rel=bookmark>Logout</a>", False),
        ("<a href=/src/main/delete.php>delete.php</a>", False),
        ("<a href=/api/Element/remove><code>remove()</code></a>", False),
        ("<a href=/budget onclick=\"log('confirms')\" data-confirm=false>Budget</a>", False),
        ("<a href=/dp/B08N5WRWNW>Lamp</a><input type=hidden name=p value=B08N5WRWNW>", False),
    ],
)
def test_a_link_is_judged_with_its_label_and_its_place(markup, is_action):
    async def run(call):
        return call()

    guard = ActionGuard(Credentials(basic_auth_origins=[SITE]), run)
    asyncio.run(guard.learn(markup.encode(), SITE + "/", "text/html; charset=utf-8"))
    assert bool(guard.judge_link(SITE + re.search(r"href=([^ >]+)", markup)[1])) == is_action


def test_hidden_fields_give_tokens_and_not_titles_paths_or_ids():
    fields = {
        "k": "Zq81xT0pLw3v",
        "authenticity_token": "abcdefgh",
        "title": "Special:Search",
        "next": "/a1b2c3d4e5/",
        "slug": "release-notes-2024",
        "project": "550e8400-e29b-41d4-a716-446655440000",
        "order_id": "9f2c41d07be6",
        "this": "77aa88bb99cc",
        "day": "20240131",
    }
    markup = "".join(f'<input type=hidden name={k} value="{v}">' for k, v in fields.items())
    markup += '<meta name=csrf-token content="m3t4t0k3n"><meta name=csrf-param content=auth_field>'
    marks = read_marks(markup.encode(), f"{SITE}/77aa88bb99cc", "text/html")
    assert marks.tokens == {"Zq81xT0pLw3v", "abcdefgh", "m3t4t0k3n"}
