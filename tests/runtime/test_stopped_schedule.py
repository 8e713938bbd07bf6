import re

from tests.support.cluster import http
from tests.support.programs import wait_until
from tests.support.served import served
from tests.support.site import Reply


def test_a_webhook_that_stops_a_schedule_shows_in_the_metrics(site, fyke, tmp_path):
    www = site({"/": "<h1>x</h1>", "/hook": Reply("no", 400)})
    (tmp_path / "job.yaml").write_text(
        f"name: shop\nstart: [{www.url}/]\nschedule: '* * * * * *'\noutput: {www.url}/hook\n"
        "rules: [fields: {title: 'css h1:text'}]\n"
    )
    with served("--allow-net", "127.0.0.0/8", env={"FYKE_WORKERS": "1"}) as server:

        def gauge(name):
            text = http(f"http://{server.metrics}/metrics")
            found = re.search(rf'^fyke_{name}{{.*job_name="shop".*}} (\S+)', text, re.MULTILINE)
            return float(found[1]) if found else 0

        fyke("run", "job.yaml", "--detach", "--server", server.address, status=0)
        wait_until(lambda: gauge("run_obstructed") and gauge("schedule_overdue_seconds") > 1)
        assert www.counts["/"] == 1
        fyke("cancel", "shop", "--server", server.address, status=0)
        wait_until(lambda: www.counts["/"] == 2, 30, "the next run")
