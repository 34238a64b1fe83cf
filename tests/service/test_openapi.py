import re

from storyreel.api.schemas import Story


def test_every_reference_in_the_description_resolves(client):
    response = client.get("/openapi.json")
    referenced = set(re.findall(r"#/components/schemas/([\w-]+)", response.text))
    assert {"Story", "Problem"} <= referenced <= response.json()["components"]["schemas"].keys()


def test_uploads_and_errors_are_described_as_they_are(client):
    paths = client.get("/openapi.json").json()["paths"]
    for kind, field in (("video", "file"), ("photos", "files")):
        call = paths[f"/v1/stories/{kind}"]["post"]
        assert call["requestBody"]["content"]["multipart/form-data"]["schema"]["required"] == [field]
        assert call["responses"].keys() == {"200", "201", "202", "4XX", "5XX"}
        assert call["responses"]["4XX"]["content"].keys() == {"application/problem+json"}


def test_the_examples_make_a_valid_story(client):
    schemas = client.get("/openapi.json").json()["components"]["schemas"]

    def example(name):
        fields = schemas[name]["properties"]
        return {key: field["examples"][0] for key, field in fields.items() if "examples" in field}

    parts = {"kind": "video", "sentences": [example("Sentence")], "files": [example("File")]}
    assert Story.model_validate(example("Story") | parts).sentences[0].text == example("Story")["text"]


def test_the_docs_load_nothing_from_another_host(client):
    page = client.get("/docs")

    assets = re.findall(r'(?:src|href)="([^"]+)"', page.text)
    assert assets
    for asset in assets:
        assert asset.startswith("/docs/")
        assert client.get(asset).status_code == 200
