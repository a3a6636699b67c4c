"""Taking results away: offline HTML, reports, and an experiment from config to folder."""
