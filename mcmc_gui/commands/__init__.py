"""What the user can ask for: actions, menus, the toolbar, and the dialogs that they open."""
