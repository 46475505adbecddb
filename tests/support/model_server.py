"""A scripted language model. Each test's prompts carry a word of its own, so all can share it."""

import json
from uuid import uuid4

from tests.support.site import Reply, Site

MODEL, KEY = "scripted-1", "a-key-for-the-model"


def completion(answer, finish_reason="stop", prompt_tokens=100, **more):
    text = answer if isinstance(answer, str) else json.dumps(answer)
    body = {
        "choices": [{"message": {"content": text}, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": 7},
        **more,
    }
    return Reply(json.dumps(body), mime="application/json")


def said_in(request):
    return "\n".join(message["content"] for message in request["messages"])


class Script:
    """`answer` takes a request, and gives a Reply or what the model says. Unless replaced, it
    serves `answers` in turn, and then the last again."""

    def __init__(self):
        self.word = uuid4().hex
        self.answers = [{}]
        self.asked = []

    def answer(self, _request):
        return self.answers[min(len(self.asked), len(self.answers)) - 1]


class ModelServer(Site):
    def __init__(self):
        super().__init__()
        self.base_url = self.url("/v1/", host="127.0.0.1")
        self.routes["/v1/chat/completions"] = self._complete
        self._scripts = []

    def new_script(self):
        self._scripts.append(script := Script())
        return script

    def _complete(self, handler):
        request = json.loads(handler.body)
        if handler.headers["Authorization"] != f"Bearer {KEY}" or request["model"] != MODEL:
            return Reply(status=401)
        script = next(it for it in self._scripts if it.word in said_in(request))
        script.asked.append(request)
        answer = script.answer(request)
        return answer if isinstance(answer, Reply) else completion(answer)
