"""Read a picture's attributes with one or several of a domain's attribute functions."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import torch
from torch import Tensor, nn

from styleflow_core.domain.add_ons import AddOn
from styleflow_core.domain.attributes import Reading
from styleflow_core.domain.declaration import Domain
from styleflow_core.domain.protocols import AttributeFunction
from styleflow_core.errors import StyleFlowError, unknown
from styleflow_core.models.added_readings import AddedAttributeFunction
from styleflow_core.networks.attribute_network import AttributeNetwork


class JoinedAttributeFunction:
    """The named functions joined. Each attribute comes from the first that reads it, or from the default one."""

    def __init__(
        self, domain: Domain, names: Sequence[str], device: torch.device, add_ons: Sequence[AddOn] = ()
    ) -> None:
        for name in names:
            if name not in domain.attribute_functions and not name.endswith(".safetensors"):
                raise unknown(
                    "labeller", name, [*domain.attribute_functions, "a file from `train attributes`"]
                )
        self.domain, self.device = domain, device
        self.added = AddedAttributeFunction(add_ons, device)
        self.names = list(dict.fromkeys([*names, next(iter(domain.attribute_functions))]))

    @cached_property
    def functions(self) -> list[AttributeFunction]:
        makers, attributes = self.domain.attribute_functions, self.domain.attributes
        made = [
            makers[name]() if name in makers else AttributeNetwork.load(Path(name), attributes)
            for name in self.names
        ]
        return [
            function.to(self.device) if isinstance(function, nn.Module) else function for function in made
        ]

    @torch.no_grad()
    def __call__(self, pictures: Tensor) -> dict[str, Tensor]:
        """(N, width) for each of the domain's own attributes, with NaN where a picture could not be read."""
        return self.with_gradients(pictures)

    def with_gradients(self, pictures: Tensor) -> dict[str, Tensor]:
        found: dict[str, Tensor] = {}
        for function in self.functions:
            if any(attribute.name not in found for attribute in self.domain.attributes):
                found = {**function(pictures), **found}
        readings = {}
        for attribute in self.domain.attributes:
            values = torch.as_tensor(found.get(attribute.name, ()), dtype=torch.float32, device=self.device)
            if values.numel() != len(pictures) * attribute.width:
                raise StyleFlowError(
                    f"The attribute function of {self.domain.name} must give {attribute.width} number(s) a picture "
                    f"for {attribute.name!r}, and gave {values.numel()} for {len(pictures)} picture(s)."
                )
            readings[attribute.name] = values.reshape(len(pictures), attribute.width)
        return readings

    def one(self, picture: Tensor) -> dict[str, Reading]:
        own = {name: values[0].tolist() for name, values in self.readable(picture).items()}
        return self.added.beside(own, picture)

    def readable(self, pictures: Tensor) -> dict[str, Tensor]:
        readings = self(pictures)
        if unread := [name for name, values in readings.items() if not values.isfinite().all()]:
            raise StyleFlowError(
                f"The attribute function could not read {', '.join(unread)} from this picture."
            )
        return readings
