"""Selection of a network's device, precision and thread count."""

import ctypes
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController
from torch import Tensor

from transparse.core.errors import DeviceError, OptionError
from transparse.core.jit import Floats

_cudnn_lock = threading.Lock()


def resolve_device(name: str) -> torch.device:
    """Return the device for `auto`, `cpu`, `cuda` or `cuda:N`, or raise `OptionError`."""
    if name == "auto":
        if not torch.cuda.is_available():
            return torch.device("cpu")
        candidates = torch.cuda.current_device(), *range(torch.cuda.device_count())
        name = next((f"cuda:{index}" for index in candidates if _has_cuda_kernels(index)), "cpu")
    if name == "cpu":
        return torch.device(name)
    if not (match := re.fullmatch(r"cuda(?::([0-9]+))?", name)):
        raise OptionError(f"unknown device {name!r}; choose from auto, cpu, cuda and cuda:N")
    if int(match[1] or 0) >= (device_count := torch.cuda.device_count()):
        raise OptionError(f"device {name} is not available: torch sees {device_count} CUDA devices")
    index = int(match[1] or torch.cuda.current_device())
    if not _has_cuda_kernels(index):
        major, minor = torch.cuda.get_device_capability(index)
        raise OptionError(
            f"device {name} has compute capability {major}.{minor}, and this build of torch has "
            f"kernels for {', '.join(torch.cuda.get_arch_list())}; "
            "install another build, or use --device cpu"
        )
    return torch.device("cuda", index)


def _has_cuda_kernels(index: int) -> bool:
    """Whether this build of torch can run on GPU `index`; `is_available` does not check that."""
    capability = torch.cuda.get_device_capability(index)
    targets = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    # A binary (sm) runs on later minor versions, and PTX (compute) on all later versions.
    return not targets or any(  # a ROCm build lists no such target
        (int(major), int(minor)) <= capability
        and (target_type == "compute" or int(major) == capability[0])
        for target_type, major, minor in targets
    )


def should_use_bfloat16(precision: str, device: torch.device, runs_transformer: bool) -> bool:
    if precision == "bfloat16" and device.type == "cpu" and not _has_bfloat16_kernels():
        raise OptionError("this processor can't train in bfloat16; use --precision float32")
    if precision != "auto":
        return precision == "bfloat16"
    # An LSTM alone is bound by kernel launches, so only a transformer gains from bfloat16.
    if device.type == "cuda":
        return runs_transformer and torch.cuda.get_device_capability(device) >= (8, 0)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _has_bfloat16_kernels() -> bool:
    """oneDNN needs AVX-512 (BW, DQ and VL), AVX-NE-CONVERT, or ARM's BF16."""
    features = torch.cpu.get_capabilities()
    has_avx512 = all(features.get(f"avx512_{name}") for name in ("bw", "dq", "vl"))
    has_instructions = has_avx512 or features.get("avx_ne_convert") or features.get("bf16")
    return bool(torch.backends.mkldnn.is_available() and has_instructions)


def disable_autocast(device: torch.device) -> AbstractContextManager[Any]:
    if not torch.amp.is_autocast_available(device.type):
        return nullcontext()
    return torch.autocast(device.type, enabled=False)


@contextmanager
def wrap_memory_errors() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise DeviceError(
            "the GPU is out of memory; try --device cpu, or in training a lower --batch-words"
        ) from error


def to_index_tensor(array: NDArray[np.integer], device: torch.device) -> Tensor:
    return torch.from_numpy(array.astype(np.int64)).to(device, non_blocking=True)


def copy_to_host(tensors: Sequence[Tensor]) -> list[Floats]:
    """Return contiguous float32 arrays. From a GPU, they take a single transfer."""
    tensors = [tensor.detach().float() for tensor in tensors]
    if not all(tensor.is_cpu for tensor in tensors):
        packed = torch.cat([tensor.flatten() for tensor in tensors]).cpu()
        parts = packed.split([tensor.numel() for tensor in tensors])
        tensors = [part.view(tensor.shape) for part, tensor in zip(parts, tensors, strict=True)]
    return [tensor.contiguous().numpy() for tensor in tensors]


@contextmanager
def use_inference_mode() -> Iterator[None]:
    # One batch per thread scales better than parallelizing one batch's matrix products.
    with wrap_memory_errors(), limit_threads(1), torch.inference_mode():
        yield


@contextmanager
def use_seed(device: torch.device, seed: int) -> Iterator[None]:
    """Seed torch's global generators, for code that accepts no generator; restore them on exit."""
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.default_generator.manual_seed(seed)
        if device.type == "cuda":
            torch.cuda.default_generators[device.index].manual_seed(seed)
        yield


@contextmanager
def use_exact_cudnn() -> Iterator[None]:
    """Disable TF32 in cuDNN's LSTM. Its 10-bit mantissa is enough to change a parser's choice."""
    rnn: Any = torch.backends.cudnn.rnn
    with _cudnn_lock:
        previous_precision, rnn.fp32_precision = rnn.fp32_precision, "ieee"
        try:
            yield
        finally:
            rnn.fp32_precision = previous_precision


@contextmanager
def limit_threads(thread_count: int) -> Iterator[None]:
    """Limit torch's threads in the calling thread; `torch.set_num_threads` is process-wide."""
    # This triggers torch's per-thread initialization, which would override the limit later.
    torch.get_num_threads()
    with _get_openmp_controller().limit(limits=thread_count):
        previous_count = _get_mkl_thread_setter()(thread_count)
        try:
            yield
        finally:
            _get_mkl_thread_setter()(previous_count)


@cache
def _get_mkl_thread_setter() -> Callable[[int], int]:
    """Return MKL's thread-local setter; threadpoolctl can't find the MKL inside torch."""
    return getattr(ctypes.CDLL(torch._C.__file__), "MKL_Set_Num_Threads_Local", int)


@cache
def _get_openmp_controller() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")
