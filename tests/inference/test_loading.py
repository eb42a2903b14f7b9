import hashlib
import json

import numpy as np
import pytest

from helixmemory import Translator
from helixmemory.errors import ModelUnavailableError
from helixmemory.inference import embedder_name, load_embedder, load_reranker

COMMIT = "c0ffee00" * 5
EMBED = """
import os, sys
from helixmemory.errors import ModelUnavailableError
from helixmemory.inference import load_embedder
try:
    print(len(load_embedder(os.environ["SPEC"]).embed(["hi"])[0].vector), end="")
except ModelUnavailableError as error:
    sys.exit(str(error))
"""


@pytest.fixture
def fresh_machine(python, tmp_path):
    def embed(spec, hub_url, offline="0"):
        home = tmp_path / "hf"
        caches = {"HF_HUB_CACHE": str(home / "hub"), "HF_ASSETS_CACHE": str(home / "assets")}
        return python(
            EMBED,
            SPEC=spec,
            HF_ENDPOINT=hub_url,
            HF_HUB_OFFLINE=offline,
            HF_HOME=str(home),
            **caches,
        )

    return embed


def hub_of(folder):
    """A scripted hub that has one repository, acme/model."""

    def answer(request):
        if request.path.startswith("/api/models/acme/model"):
            files = [{"rfilename": f.relative_to(folder).as_posix()} for f in folder.rglob("*.*")]
            return 200, {"id": "acme/model", "sha": COMMIT, "siblings": files}
        content = (folder / request.path.partition(f"{COMMIT}/")[2]).read_bytes()
        return 200, content, {"X-Repo-Commit": COMMIT, "ETag": hashlib.md5(content).hexdigest()}

    return answer


def test_downloads_once_and_then_asks_nothing(fresh_machine, serve, model_copy):
    hub = serve(hub_of(model_copy))
    first = fresh_machine("acme/model", hub.url)
    assert first.stdout == "384", first.stderr
    assert all("acme/model" in request.path for request in hub.requests)
    hub.requests.clear()
    second = fresh_machine("acme/model", hub.url)
    assert (second.stdout, second.stderr, hub.requests) == ("384", "", [])


def test_an_unreachable_hub_is_named_as_the_cause(fresh_machine, closed_port):
    result = fresh_machine("default", f"http://127.0.0.1:{closed_port}")
    assert "all-MiniLM-L6-v2: it could not be downloaded" in result.stderr
    assert "refused" in result.stderr


def test_offline_mode_is_named_as_the_cause(fresh_machine, closed_port):
    result = fresh_machine("default", f"http://127.0.0.1:{closed_port}", offline="1")
    assert "HF_HUB_OFFLINE is set" in result.stderr


def test_naming_a_model_loads_nothing(python):
    result = python("""
import sys
from helixmemory.inference import embedder_name
embedder_name("multilingual")
print({"onnxruntime", "tokenizers", "huggingface_hub", "onnx"} & set(sys.modules))
""")
    assert result.stdout.strip() == "set()"


@pytest.mark.parametrize("inside", ["", "onnx/model_quantized.onnx"])
def test_loads_from_a_folder_or_a_file(embedder, model_copy, monkeypatch, inside):
    monkeypatch.chdir(model_copy.parent)
    loaded = load_embedder(f"model/{inside}")
    assert loaded.name == embedder_name(f"model/{inside}") == str(model_copy / inside)
    np.testing.assert_allclose(loaded.embed(["hi"])[0].vector, embedder.embed(["hi"])[0].vector)


@pytest.mark.parametrize(
    ("spec", "cause"),
    [("./nowhere", "no such folder"), ("defualt", "default, multilingual"), ("", "not a preset")],
)
def test_a_bad_spec_is_explained(spec, cause):
    with pytest.raises(ModelUnavailableError, match=cause):
        load_embedder(spec)


@pytest.mark.parametrize("name", ["tokenizer.json", "onnx/model_quantized.onnx"])
def test_a_missing_or_truncated_file_is_named_until_it_is_repaired(model_copy, capfd, name):
    file = model_copy / name
    content = file.read_bytes()
    file.unlink()
    with pytest.raises(ModelUnavailableError, match=file.name):
        load_embedder(str(model_copy))
    file.write_bytes(content[:5000])
    with pytest.raises(ModelUnavailableError, match=f"cannot read .*{file.name}"):
        load_embedder(str(model_copy))
    file.write_bytes(content)
    assert load_embedder(str(model_copy)).embed(["hi"])
    assert capfd.readouterr() == ("", "")


def test_a_problem_can_be_shown_in_another_language(tmp_path):
    with pytest.raises(ModelUnavailableError) as raised:
        load_embedder(str(tmp_path / "gone"))
    shown = Translator("zh").render(raised.value.message)
    assert shown == f"无法使用模型 {tmp_path / 'gone'}：没有这个文件夹或文件"


def test_honours_the_pooling_length_and_prompts(embedder, model_copy):
    (model_copy / "1_Pooling").mkdir()
    for name, settings in {
        "1_Pooling/config.json": {"pooling_mode_cls_token": True, "pooling_mode_max_tokens": False},
        "sentence_bert_config.json": {"max_seq_length": 16},
        "config_sentence_transformers.json": {"prompts": {"query": "find this: "}},
    }.items():
        (model_copy / name).write_text(json.dumps(settings))
    loaded = load_embedder(str(model_copy))
    [query] = loaded.embed(["hello world"], "query")
    first_state = embedder.forward_pass("find this: hello world")()[0, 0]
    np.testing.assert_allclose(query.vector, first_state / np.linalg.norm(first_state), atol=1e-6)
    assert query.token_ids.tolist() == [7592, 2088]
    assert len(loaded.embed(["word " * 100])[0].token_ids) == 14


def test_an_e5_model_gets_its_prefixes(embedder, model_copy):
    e5 = load_embedder(str(model_copy.rename(model_copy.with_name("e5-small-v2"))))
    for role, prefix in ("query", "query: "), ("document", "passage: "):
        expected = embedder.embed([prefix + "tea"])[0].vector
        np.testing.assert_allclose(e5.embed(["tea"], role)[0].vector, expected)


def test_a_module_that_would_change_the_vector_is_refused(model_copy):
    (model_copy / "modules.json").write_text('[{"type": "sentence_transformers.models.Dense"}]')
    with pytest.raises(ModelUnavailableError, match="Dense module"):
        load_embedder(str(model_copy))


def test_an_embedder_is_refused_as_a_reranker(model_copy):
    with pytest.raises(ModelUnavailableError, match="not a cross-encoder"):
        load_reranker(str(model_copy))
