"""A folder of images, with one subfolder a class, as a dataset."""
