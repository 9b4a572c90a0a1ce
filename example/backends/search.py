"""Use tsute from a Python backend. It needs PyJWT, and the settings in docs/guides/backends.md."""

import functools
import json
import os
import time
import urllib.error
import urllib.request

import jwt

URL = os.environ["TSUTE_URL"].rstrip("/")
TIMEOUT_SECONDS = 30


class TsuteError(Exception):
    """An error response. Its code is None if it came from a proxy."""

    def __init__(self, response):
        error = {"code": None, "message": f"HTTP status {response.status}"}
        if response.headers.get_content_type() == "application/json":
            error = json.load(response).get("error", error)
        super().__init__(error["message"])
        self.code = error["code"]


def send(request):
    try:
        with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as response:
            return json.load(response)
    except urllib.error.HTTPError as response:
        raise TsuteError(response) from None


@functools.cache
def operations():
    """Map the id of each POST operation in the OpenAPI file to its path and media type."""
    found = {}
    for path, item in send(f"{URL}/openapi.json")["paths"].items():
        if post := item.get("post"):
            found[post["operationId"]] = path, next(iter(post["requestBody"]["content"]))
    return found


def call(operation, *values, index="people"):
    """Send JSON values, one to a line, and return the response."""
    path, media_type = operations()[operation]
    headers = {"Authorization": f"Bearer {os.environ['TSUTE_KEY']}", "Content-Type": media_type}
    body = "\n".join(json.dumps(value) for value in values).encode()
    return send(urllib.request.Request(URL + path.format(index=index), body, headers))


def search_token(member_id):
    claims = {"iss": "login", "aud": "search", "sub": str(member_id), "exp": int(time.time()) + 300}
    return {"token": jwt.encode(claims, os.environ["TSUTE_JWT_SECRET"], "HS256")}


if __name__ == "__main__":
    applied = call("applyChanges", {"op": "patch", "doc": {"id": "3", "name": "Alice Müller"}})
    result = call("searchByPost", {"q": "alice", "viewer": "42", "min_generation": applied["generation"]})
    print(result["hits"][0]["doc"]["name"])

    try:
        call("searchByPost", {"filter": "age >"})
    except TsuteError as error:
        print(error.code)

    print(json.dumps(search_token(42)))
