"""The main content of a page, told from its menus, banners and footers by a small model."""
