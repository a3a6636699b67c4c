def write_site(out, progress):
    return []
