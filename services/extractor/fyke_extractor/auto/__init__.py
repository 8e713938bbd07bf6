"""Records with no rules. Each kind in `fyke.model.auto.KINDS` is the module here of that name.

Such a module has `read(page: ParsedPage, locale: str) -> AutoResult`, which does no I/O and
leaves the page's tree as it found it. `locale` is the job's own, or empty if it has none.
"""
