"""New versions of the site: as they travel over the mesh, and how a working fleet changes over to one."""
