"""The science. Nothing here knows of workspaces, the command line or clouds."""
