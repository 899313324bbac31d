"""Runs small graphs on the reference interpreter, with every tensor in a layout of its own."""

import random

from crosswarp import cudnn

DOUBLE = cudnn.data_type.DOUBLE
#: What memory holds before a run. It is not a result of any test, in any type.
UNTOUCHED = 0x5B


class Case:
    """One graph at a time, in DOUBLE unless its arrays say otherwise. `run` starts the next."""

    def __init__(self, torch):
        self.torch = torch
        self.random = random.Random(0)
        self._start()

    def _start(self):
        self.g = cudnn.pygraph(
            io_data_type=DOUBLE, intermediate_data_type=DOUBLE, compute_data_type=DOUBLE
        )
        self.pack = {}

    def randn(self, *dims):
        return self.torch.randn(dims, dtype=self.torch.float64).requires_grad_()

    def tensor(self, values, dims, dtype=None):
        return self.torch.tensor(values, dtype=dtype or self.torch.int32).reshape(dims)

    def scalar(self, value, dtype=None):
        return self(self.tensor(value, [1, 1, 1, 1], dtype or self.torch.float64))

    def __call__(self, array, name=""):
        """An input that holds the array's values, with shuffled axes and gaps."""
        if array is None:
            return None
        copy = self._allocate(array.shape, self._strides(array.shape), array.dtype)[1]
        copy.copy_(array.detach())
        return self.bind(copy, copy.shape, copy.stride(), array.dtype, name=name)

    def bind(self, memory, dims, strides, dtype, **options):
        tensor = self.g.tensor(list(dims), list(strides), dtype, **options)
        self.pack[tensor] = memory.detach()
        return tensor

    def node(self, op, inputs, outputs, **attributes):
        """Adds an operation that upstream's Python lacks. Inputs are arrays or tensors."""
        ports = {
            port: value if isinstance(value, cudnn.tensor) else self(value)
            for port, value in inputs.items()
        }
        made = self.g._add_node(op, ports, outputs.split(), attributes, name="subject")
        return [made[port] for port in outputs.split()]

    def execute(self):
        graph, pack = self.g, self.pack
        self._start()
        graph.build([cudnn.heur_mode.A])
        graph.execute(pack, None)

    def run(self, *outputs, keep_strides=False):
        """Returns the outputs' values, once it has seen that nothing between them was written."""
        for output in outputs:
            output.set_output(True)
        self.g.validate()
        memories = []
        for output in outputs:
            dims = output.get_dim()
            strides = output.get_stride() if keep_strides else self._strides(dims)
            output.set_stride(strides)
            dtype = cudnn.datatypes._cudnn_to_torch_data_type(output.get_data_type())
            memories.append(self._allocate(dims, strides, dtype))
            self.pack[output] = memories[-1][1]
        self.execute()
        results = [view.clone() for _, view in memories]
        for memory, view in memories:
            size = view.element_size()
            strides = [stride * size for stride in view.stride()]
            memory.as_strided([*view.shape, size], [*strides, 1]).fill_(UNTOUCHED)
            assert (memory == UNTOUCHED).all()
        return results

    def check(self, outputs, expected, tolerance=1e-10, **options):
        """The default tolerance is that of doubles summed in another order."""
        for actual, wanted in zip(self.run(*outputs, **options), expected, strict=True):
            self.assert_close(actual, wanted, tolerance)

    def assert_close(self, actual, expected, tolerance=1e-10):
        self.torch.testing.assert_close(
            actual.double(), expected.double(), rtol=tolerance, atol=tolerance, equal_nan=True
        )

    def gradients(self, result, arrays, loss):
        """Given the loss as an argument, PyTorch would spend seconds importing SymPy."""
        return self.torch.autograd.grad((result * loss).sum(), arrays)

    def check_slope(self, forward, arrays, loss, gradients):
        """Compares gradients with a central difference of `forward` along a random direction."""
        step = 1e-6
        for index, gradient in enumerate(gradients):
            direction = self.randn(*gradient.shape)
            ends = []
            for distance in (step, -step):
                moved = list(arrays)
                moved[index] = moved[index] + distance * direction
                ends.append((forward(*moved) * loss).sum())
            # Rounding gives an error of about 1e-16 / step in each term.
            self.assert_close((gradient * direction).sum(), (ends[0] - ends[1]) / (2 * step), 1e-6)

    def _strides(self, dims):
        strides, stride = [0] * len(dims), self.random.choice([1, 1, 2])
        for axis in self.random.sample(range(len(dims)), len(dims)):
            strides[axis] = stride
            stride = stride * dims[axis] + self.random.choice([0, 1])
        return strides

    def _allocate(self, dims, strides, dtype):
        span = 2 + sum((dim - 1) * stride for dim, stride in zip(dims, strides, strict=True))
        memory = self.torch.full([span * dtype.itemsize], UNTOUCHED, dtype=self.torch.uint8)
        return memory, memory.view(dtype).as_strided(list(dims), strides)
