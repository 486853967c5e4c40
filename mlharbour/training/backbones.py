"""Fetch a backbone's weights from the Hugging Face hub, which is asked only the first time."""

from mlharbour.common.console import say
from mlharbour.common.errors import HarbourError

FILE = "model.safetensors"  # which, unlike a pickle, can hold no code


def weights_file(backbone: str) -> str:
    import timm  # these take seconds, and most runs need neither
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    config = timm.models.get_pretrained_cfg(backbone)
    assert config is not None
    assert config.hf_hub_id is not None
    if isinstance(cached := try_to_load_from_cache(config.hf_hub_id, FILE), str):
        return cached
    say(f"Downloading {config.hf_hub_id} from the Hugging Face hub. Its licence: {config.license}")
    try:
        return str(hf_hub_download(config.hf_hub_id, FILE))
    except Exception as error:  # its HTTP library has errors of its own
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise HarbourError(
            f"Could not download the weights of {backbone}: {cause.rstrip('.')}. Check the "
            "connection and try again. HF_ENDPOINT can name a mirror of the hub, and HF_HOME "
            "another folder to keep them in."
        ) from error
