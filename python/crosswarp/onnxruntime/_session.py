"""An InferenceSession that takes the provider by name, and prefers it."""

import warnings
import weakref
from collections.abc import Sequence
from typing import Any

from crosswarp.onnxruntime._overrides import overrides_weights
from crosswarp.onnxruntime._runtime import PROVIDER, devices, runtime

CPU_PROVIDER = "CPUExecutionProvider"
_SPINNING = "session.intra_op.allow_spinning"
_DEFAULTS = {"backend": "", "precision": "f32", "threads": "0", "report": ""}

# A provider cannot be taken out of a SessionOptions again. These have ours, with these options.
_added: "weakref.WeakKeyDictionary[Any, dict[str, str]]" = weakref.WeakKeyDictionary()


def _as_pairs(providers: Any, provider_options: Any) -> dict[str, dict[str, str]] | None:
    """Each provider's options, in order. None leaves a malformed list for ONNX Runtime's error."""
    if not isinstance(providers, Sequence):
        return None
    pairs: list[Any]
    if provider_options is None:
        pairs = [(each, {}) if isinstance(each, str) else each for each in providers]
    elif isinstance(provider_options, Sequence) and len(provider_options) == len(providers):
        pairs = list(zip(providers, provider_options, strict=True))
    else:
        return None
    found: dict[str, dict[str, str]] = {}
    for pair in pairs:
        match pair:
            case tuple((str(name), dict(options))) if name not in found:
                found[name] = {str(key): str(value) for key, value in options.items()}
            case tuple((str(), dict())):
                pass
            case _:
                return None
    return found


def _device_for(backend: str, found: list[Any]) -> Any:
    first, *others = found
    serves = backend in ("", first.ep_metadata["backend"])
    is_cuda = {backend, first.ep_metadata["backend"]} == {"cudnn", "nvrtc"}
    return first if serves or is_cuda or not others else others[0]


def _add_providers(session_options: Any, providers: dict[str, dict[str, str]], device: Any) -> None:
    ours = providers[PROVIDER]
    if (before := _added.get(session_options)) is not None:
        for key in before.keys() | ours.keys():
            if before.get(key) != ours.get(key):
                value = ours.get(key, _DEFAULTS.get(key, ""))
                session_options.add_session_config_entry(f"ep.{PROVIDER.lower()}.{key}", value)
        _added[session_options] = ours
        return
    for name, options in providers.items():
        if name == PROVIDER:
            session_options.add_provider_for_devices([device], ours)
            _added[session_options] = ours
        elif name != CPU_PROVIDER or session_options not in _added:  # It comes last by itself.
            session_options.add_provider(name, options)


def _stop_spinning(session_options: Any) -> None:
    """After a node of its own, ONNX Runtime's pool would spin on the cores that ours need."""
    try:
        session_options.get_session_config_entry(_SPINNING)
    except RuntimeError:
        session_options.add_session_config_entry(_SPINNING, "0")


class InferenceSession(runtime.InferenceSession):  # type: ignore[misc]
    """ONNX Runtime's session, with the same arguments.

    Unless `providers` or `sess_options` choose, crosswarp's provider takes what it can, and the CPU
    provider the rest. It uses `sess_options.intra_op_num_threads` threads, if that is set.
    """

    _sess_options: Any

    def _create_inference_session(
        self, providers: Any, provider_options: Any, disabled_optimizers: Any = None
    ) -> None:
        create = super()._create_inference_session
        options, found = self._sess_options or runtime.SessionOptions(), devices()
        # ONNX Runtime cannot save a model that has compiled nodes.
        has_choice = options.has_providers() and options not in _added
        if not providers and found and not has_choice and not options.optimized_model_filepath:
            providers, provider_options = [PROVIDER], provider_options or None
        pairs = _as_pairs(providers, provider_options)
        if pairs and PROVIDER in pairs and overrides_weights(options):
            problem = f"{PROVIDER} cannot see the weights of SessionOptions.add_initializer"
            if options in _added:
                raise TypeError(f"{problem}, and these options hold it already: make new ones")
            warnings.warn(f"{problem}, so this session does without it", stacklevel=3)
            del pairs[PROVIDER]
            providers, provider_options = list(pairs.items()) or [CPU_PROVIDER], None
        if not pairs or PROVIDER not in pairs or not found:
            create(providers, provider_options, disabled_optimizers)
            return
        if options.intra_op_num_threads > 0:
            pairs[PROVIDER].setdefault("threads", str(options.intra_op_num_threads))
        _stop_spinning(options)
        self._sess_options = options
        # ONNX Runtime 1.24 takes no plug-in by name, and later ones then take its first device.
        device = _device_for(pairs[PROVIDER].get("backend", ""), found)
        if PROVIDER in runtime.get_available_providers() and device is found[0]:
            create(list(pairs.items()), None, disabled_optimizers)
        else:
            _add_providers(options, pairs, device)
            create(None, None, disabled_optimizers)
