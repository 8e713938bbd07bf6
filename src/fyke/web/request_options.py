"""How a request's own options lie over its job's."""

from fyke import v1


def merged(job_options: v1.RequestOptions, own_options: v1.RequestOptions) -> v1.RequestOptions:
    """Each field that the request sets replaces the job's. Headers do so one by one."""
    options = v1.RequestOptions()
    options.CopyFrom(job_options)
    for field, _ in own_options.ListFields():
        if field.name != "headers":
            options.ClearField(field.name)  # type: ignore[arg-type]
    replaced = {name.lower() for name in own_options.headers}
    for name in job_options.headers:
        if name.lower() in replaced:
            del options.headers[name]
    options.MergeFrom(own_options)
    return options


def method_of(request: v1.Request) -> str:
    return request.method.upper() or ("POST" if request.body else "GET")
