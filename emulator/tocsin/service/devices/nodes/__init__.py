"""More boards: `board` runs on a node, `remote` stands for it at the referee, and `protocol` joins them."""

from tocsin.service.devices.nodes.remote import join_nodes

__all__ = ["join_nodes"]
