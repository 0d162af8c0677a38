"""Model files on the Hugging Face Hub, named `hf://OWNER/REPO[@REVISION]/FILE`."""

from typing import TypeGuard

from transparse.core.errors import ModelError
from transparse.core.file_io import PathLike

URI_PREFIX = "hf://"


def is_hub_uri(path: object) -> TypeGuard[str]:
    return isinstance(path, str) and path.startswith(URI_PREFIX)


def resolve_model_path(path: PathLike) -> PathLike:
    """Return the file of a Hub URI in the Hub's cache, after any download; or else `path`."""
    if not is_hub_uri(path):
        return path
    import huggingface_hub
    from huggingface_hub import errors
    from huggingface_hub.errors import HTTPError  # type: ignore[attr-defined]

    try:
        uri = huggingface_hub.parse_hf_uri(path)
        if uri.type != "model" or not uri.path_in_repo:
            raise errors.HfUriError(path, "it names no file of a model repository")
    except errors.HfUriError as error:
        raise ModelError(f"{path}: expected {URI_PREFIX}OWNER/REPO[@REVISION]/FILE") from error
    causes: dict[type[Exception], str] = {
        errors.GatedRepoError: f"{uri.id} is gated; request access, and run `hf auth login`",
        errors.RepositoryNotFoundError: (
            f"there is no repository {uri.id}, or it is private and needs `hf auth login`"
        ),
        errors.RevisionNotFoundError: f"{uri.id} has no revision {uri.revision}",
        errors.RemoteEntryNotFoundError: f"{uri.id} has no file {uri.path_in_repo}",
        OverflowError: "HF_HUB_ETAG_TIMEOUT or HF_HUB_DOWNLOAD_TIMEOUT is too large",
    }
    if huggingface_hub.is_offline_mode():
        causes[errors.LocalEntryNotFoundError] = "it is not cached, and HF_HUB_OFFLINE is set"
    try:
        return huggingface_hub.hf_hub_download(uri.id, uri.path_in_repo, revision=uri.revision)
    except (OSError, OverflowError, ValueError, HTTPError, errors.XetDownloadError) as error:
        cause = next((text for base, text in causes.items() if isinstance(error, base)), error)
        raise ModelError(f"{path}: can't download the model: {cause}") from error
