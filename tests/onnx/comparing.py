"""Runs a small model wholly on the provider, and compares it with the CPU provider."""

import re

import numpy as np
from small_models import NO_FALLBACK, OURS, THEIRS, Builder, session_options


class Trial(Builder):
    """A model whose inputs have their values, and whose dims are all dynamic."""

    def __init__(self, ort, capfd, seed=0, opset=21):
        super().__init__()
        self.ort, self.capfd, self.opset = ort, capfd, opset
        self.dice = np.random.default_rng(seed)
        self.feed = {}

    def given(self, value):
        array = np.asarray(value)
        name = self.input(next(self.names), [None] * array.ndim, array.dtype)
        self.feed[name] = array
        return name

    def random(self, *dims, dtype=np.float32):
        scale = 1 if np.dtype(dtype).kind == "f" else 50
        return self.given((scale * self.dice.standard_normal(dims)).astype(dtype))

    def pick(self, *choices):
        return choices[self.dice.integers(len(choices))]

    def ints(self, low, high, count):
        return self.dice.integers(low, high + 1, count).tolist()

    def several(self, count, result):
        """Gives the newest node that many outputs."""
        self.nodes[-1].output.extend(next(self.names) for _ in range(count - 1))
        assert self.nodes[-1].output[0] == result
        return list(self.nodes[-1].output)

    def session(self, outputs, provider):
        helper = self.helper
        infos = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(self.nodes, "trial", self.inputs, infos, self.initializers)
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString()
        options = session_options(self.ort, NO_FALLBACK if provider == OURS else None)
        options.graph_optimization_level = self.ort.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = 1 if provider == OURS else 4
        return self.ort.InferenceSession(model, options, [provider], enable_fallback=0)

    def check(self, *outputs, expected=None, tolerance=2e-5):
        """Returns the plan's steps, without its views. None may run on the reference's loops."""
        self.capfd.readouterr()
        self.ort.set_default_logger_severity(1)
        try:
            actual = self.session(outputs, OURS).run(None, self.feed)
        finally:
            self.ort.set_default_logger_severity(2)
        steps = re.findall(r"step \d+: (.*)", self.capfd.readouterr().err)
        if expected is None:
            expected = self.session(outputs, THEIRS).run(None, self.feed)
        story = "\n".join(
            [*map(self.helper.printable_node, self.nodes), *steps]
            + [f"{name}: {x.shape}" for name, x in self.feed.items()]
        )
        for ours, theirs in zip(actual, expected, strict=True):
            assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype), story
            if theirs.dtype.kind == "f":
                # Both sum a few dozen floats of about 1, in different orders.
                np.testing.assert_allclose(ours, theirs, 5 * tolerance, tolerance, err_msg=story)
            else:
                np.testing.assert_array_equal(ours, theirs, err_msg=story)
        assert not any(step.startswith("reference") for step in steps), story
        return [step for step in steps if not step.startswith("view")]

    def reasons(self, *outputs):
        """Why nodes are left."""
        model = self.session(outputs, THEIRS)._model_bytes
        options = session_options(self.ort)
        options.graph_optimization_level = self.ort.GraphOptimizationLevel.ORT_DISABLE_ALL
        return [node.why_not for node in self.ort.assignment(model, options).left]


def engines(steps):
    return [step.split()[0] for step in steps]
