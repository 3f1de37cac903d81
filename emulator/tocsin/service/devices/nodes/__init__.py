"""More boards: `board` runs on a node, `remote` stands for it at the referee, and `protocol` joins them."""
