"""Work out what an `--encoder` value names, and fetch its files."""

import re
from functools import partial
from pathlib import Path

from arobert_tf.errors import InputError, require
from arobert_tf.formats.model_folder import WEIGHTS, ModelManifest, find_model_folder
from arobert_tf.formats.paths import PathLike, as_path
from arobert_tf.formats.stored import read_json
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.formats.weights import read_weights
from arobert_tf.phonetics.confusions import Confusions
from arobert_tf.pretrained.hugging_face import read_hugging_face
from arobert_tf.pretrained.keras_hub_presets import read_keras_hub
from arobert_tf.pretrained.source import Fetch, Pretrained, read_token_list, wordpiece_vocabulary
from arobert_tf.pretrained.tf1 import find_checkpoint

_KERAS_HUB_NAME = re.compile(r"kaggle://.+|(bert|distil_bert|roberta|xlm_roberta)_\w+_(en|zh|multi)\w*")
_LONGEST_TIMEOUT_SECONDS = 86_400
_HUGGING_FACE_NAME = re.compile(r"(hf://)?\w[\w.-]*(/\w[\w.-]*)?")


def find_encoder(encoder: PathLike) -> Pretrained:
    """Open a folder of ours, a bundled preset, a Hugging Face or keras-hub model, or a TF1 checkpoint."""
    name = str(encoder)
    if folder := find_model_folder(name):
        manifest = ModelManifest.load(folder)
        weights, confusions = partial(read_weights, folder / WEIGHTS), Confusions.stored_in(folder)
        vocabulary = Vocabulary.load(folder)
        return Pretrained(
            name, vocabulary, manifest.encoder, weights, manifest.language, confusions, manifest.settings
        )
    checkpoint = find_checkpoint(as_path(name))
    fetch = _fetcher(str(checkpoint.parent) if checkpoint else name)
    if not (path := fetch("config.json") or (checkpoint and fetch("bert_config.json"))):
        raise InputError("is no model: it has neither model.json nor config.json", name)
    description = read_json(path)
    try:
        if "class_name" in description:
            return read_keras_hub(name, description, fetch)
        return read_hugging_face(name, description, fetch, checkpoint)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"does not describe an encoder that loads here ({error!r})", path) from None


def find_vocabulary(name: PathLike) -> Vocabulary:
    """That of BERT's `vocab.txt`, or of any encoder."""
    if str(name).endswith(".txt"):
        return wordpiece_vocabulary(read_token_list(as_path(name)), None, None)
    return find_encoder(name).vocabulary


def _fetcher(name: str) -> Fetch:
    if (folder := as_path(name)).exists():
        return lambda file: folder / file if (folder / file).is_file() else None
    if _KERAS_HUB_NAME.fullmatch(name):
        return partial(_from_keras_hub, name)
    require(_HUGGING_FACE_NAME.fullmatch(name), "no such model folder", name)
    return partial(_from_hugging_face, name.removeprefix("hf://"))


def _from_hugging_face(name: str, file: str) -> Path | None:
    from huggingface_hub import constants, errors, hf_hub_download, try_to_load_from_cache

    # Its HTTP client overflows on a timeout of weeks, which is how some mirrors' set-ups say "none".
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_TIMEOUT_SECONDS)
    try:
        return Path(hf_hub_download(name, file))
    except (OSError, ValueError, errors.EntryNotFoundError) as error:
        absent = isinstance(error, errors.RemoteEntryNotFoundError)
        # Offline, what was not downloaded along with the configuration is taken not to exist.
        offline = isinstance(error, errors.LocalEntryNotFoundError)
        if absent or (
            offline and file != "model.safetensors" and try_to_load_from_cache(name, "config.json")
        ):
            return None
        reason = str(error).strip().splitlines()[0]
        cause = f"could not be reached for its {file}" if offline else f"did not give its {file} ({reason})"
        raise InputError(f"no such folder, and Hugging Face {cause}", name) from None


def _from_keras_hub(name: str, file: str) -> Path | None:
    from keras_hub.src.utils.preset_utils import get_file

    try:
        return Path(get_file(name, file))
    except FileNotFoundError:
        return None
    except (OSError, ValueError) as error:
        reason = str(error).strip().splitlines()[0]
        raise InputError(f"no such folder, and keras-hub did not give its {file} ({reason})", name) from None
