"""ONNX Runtime with its telemetry off, on one thread: parallelism comes from requests."""

import os

from model.arrays import Array
from model.errors import NetworkUnavailable
from model.networks.prelu import without_prelu
from model.options import CPU


class Network:
    """An ONNX network with one input. Threads may share it."""

    def __init__(self, weights: bytes, provider: str, *, integers: bool = False) -> None:
        """Without `integers`, weights that are stored in 8 bits are turned into floats once."""
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import, so it cannot be set later
        import onnxruntime

        if provider not in (available := onnxruntime.get_available_providers()):
            raise NetworkUnavailable(
                f"ONNX Runtime has no {provider} here. It offers {', '.join(available)}."
            )
        if provider == CPU and not integers:
            weights = without_prelu(weights)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # a pattern is kept for every input shape
        options.add_session_config_entry("session.disable_quant_qdq", str(int(not integers)))
        options.log_severity_level = 3
        # Left alone, ONNX Runtime moves to the CPU when a provider fails, now or in a later run.
        try:
            self._session = onnxruntime.InferenceSession(
                weights, options, providers=[provider], enable_fallback=False
            )
        except Exception as error:  # its errors share no other base class
            if provider == CPU:
                raise
            raise _provider_failed(provider, str(error)) from error
        if provider not in self._session.get_providers():
            raise _provider_failed(provider, "it did not load")
        self._session._model_bytes = None  # a copy that serves only to change provider
        self._input = self._session.get_inputs()[0].name

    def __call__(self, batch: Array) -> list[Array]:
        outputs: list[Array] = self._session.run(None, {self._input: batch})
        return outputs


def _provider_failed(provider: str, cause: str) -> NetworkUnavailable:
    return NetworkUnavailable(
        f"ONNX Runtime cannot run the network on {provider} ({cause.strip()}). Check the device, "
        "its driver and its libraries, or unset FACECCA_PROVIDER to use the CPU."
    )
