"""The formats that are whole documents or folders, one file each."""
