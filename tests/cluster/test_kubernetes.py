"""The manifests, against a real API server, and as the commands that they would run."""

import base64
import contextlib
import functools
import os
import re
import shutil
import ssl
import subprocess

import pytest
from ruamel.yaml import YAML

from tests.support.cluster import TOKEN, http
from tests.support.programs import FYKE, ROOT, free_port, program, running, wait_until
from tests.support.served import health_of

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(900)]

QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def k8s(tmp_path):
    """A copy of k8s/, with the secrets that an operator would write."""
    folder = shutil.copytree(ROOT / "k8s", tmp_path / "k8s")
    for overlay in (folder / "overlays").iterdir():
        secrets = f"FYKE_TOKEN={TOKEN}\nFYKE_DATABASE=postgresql://db/fyke\nPOSTGRES_PASSWORD=x\n"
        (overlay / "secrets.env").write_text(secrets)
    return folder


@pytest.fixture
def kubectl(tmp_path):
    client, peer, port = free_port(), free_port(), free_port()
    store, peers = f"http://127.0.0.1:{client}", f"http://127.0.0.1:{peer}"
    key, tokens = tmp_path / "accounts.key", tmp_path / "tokens.csv"
    output_of(program("openssl"), "genrsa", "-out", key, "2048")
    tokens.write_text("admin,admin,1,system:masters\n")
    etcd = [program("etcd"), f"--data-dir={tmp_path}/etcd", f"--initial-cluster=default={peers}"]
    etcd += [f"--listen-client-urls={store}", f"--advertise-client-urls={store}"]
    etcd += [f"--listen-peer-urls={peers}", f"--initial-advertise-peer-urls={peers}"]
    options = {
        "etcd-servers": store,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "endpoint-reconciler-type": "none",
        "secure-port": port,
        "cert-dir": tmp_path,
        "service-account-key-file": key,
        "service-account-signing-key-file": key,
        "service-account-issuer": "https://localhost",
        "token-auth-file": tokens,
        "authorization-mode": "RBAC",
    }
    server = [program("kube-apiserver"), *(f"--{name}={value}" for name, value in options.items())]
    url, authority = f"https://127.0.0.1:{port}", tmp_path / "apiserver.crt"
    log = tmp_path / "apiserver.log"

    def ready():
        assert process.poll() is None, f"the API server exited:\n{log.read_text()[-2000:]}"
        with contextlib.suppress(OSError):
            context = ssl.create_default_context(cafile=authority)
            return http(f"{url}/readyz", {"Authorization": "Bearer admin"}, context=context)

    with (
        running(etcd, client, env={**os.environ, "ETCD_UNSUPPORTED_ARCH": "arm64"}, **QUIET),
        log.open("w") as errors,
        running(server, stdout=subprocess.DEVNULL, stderr=errors) as process,
    ):
        wait_until(ready, 600, "the API server", every=1)
        yield functools.partial(
            output_of,
            program("kubectl"),
            f"--server={url}",
            "--token=admin",
            f"--certificate-authority={authority}",
            f"--kubeconfig={os.devnull}",
            f"--cache-dir={tmp_path}/cache",
        )


def test_the_api_server_accepts_every_manifest(k8s, kubectl):
    # The trial's namespace warns of any pod that is not "restricted".
    for overlay in ("example", "trial"):
        kubectl(
            "apply", "--warnings-as-errors", "--validate=strict", "-k", k8s / "overlays" / overlay
        )
    deployments = kubectl("get", "deployments", "-n", "fyke", "-o", "name").split()
    assert {name.partition("/")[2] for name in deployments} == {
        *("console", "cookies", "coordinator", "extractor", "urlgen"),
        *("fetcher-203-0-113-10", "fetcher-203-0-113-11", "fetcher-203-0-113-20"),
    }


def container_start(objects, container, fields):
    """The command and the environment that a kubelet would give the container."""

    def expand(text):
        return re.sub(r"\$\((\w+)\)", lambda found: env[found[1]], text)

    env = {}
    for source in container["envFrom"]:
        if "configMapRef" in source:
            env |= objects["ConfigMap", source["configMapRef"]["name"]]["data"]
        else:
            assert source["secretRef"]["optional"]
    for variable in container["env"]:
        match variable:
            case {"name": name, "value": value}:
                env[name] = expand(value)
            case {"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}}:
                env[name] = fields[path]
            case {"name": name, "valueFrom": {"secretKeyRef": reference}}:
                data = objects["Secret", reference["name"]]["data"]
                if reference["key"] in data or not reference.get("optional"):
                    env[name] = base64.b64decode(data[reference["key"]]).decode()
    return [expand(word) for word in container["command"] + container["args"]], env


def built(overlay):
    objects = YAML(typ="safe").load_all(output_of(program("kustomize"), "build", overlay))
    return {(each["kind"], each["metadata"]["name"]): each for each in objects}


@pytest.mark.parametrize(
    ("overlay", "agent"), [("example", "https://${NODE_IP}:8501"), ("trial", "http://consul:8500")]
)
def test_the_pods_follow_their_settings_and_let_a_node_drain(k8s, overlay, agent):
    file = k8s / "overlays/example/kustomization.yaml"
    file.write_text(
        file.read_text().replace("literals:", f"literals:\n      - FYKE_CONSUL={agent}")
    )
    objects = built(k8s / "overlays" / overlay)
    budgets = [each["spec"] for (kind, _), each in objects.items() if kind == "PodDisruptionBudget"]
    assert {each["unhealthyPodEvictionPolicy"] for each in budgets} == {"AlwaysAllow"}
    for name in (name for kind, name in objects if kind == "Deployment" and name != "consul"):
        template = objects["Deployment", name]["spec"]["template"]
        pod, labels = template["spec"], template["metadata"]["labels"].items()
        fields = {"status.hostIP": "node", "status.podIP": "pod"}
        assert container_start(objects, pod["containers"][0], fields)[1]["FYKE_CONSUL"] == agent
        assert pod["securityContext"]["fsGroup"] == pod["securityContext"]["runAsGroup"]
        if name.startswith("fetcher"):
            assert pod["dnsConfig"]["options"] == [{"name": "ndots", "value": "1"}]
            assert not any(each["selector"]["matchLabels"].items() <= labels for each in budgets)
    _, anywhere = objects["NetworkPolicy", "parsers"]["spec"]["egress"]
    assert {8500, 8501} <= {each["port"] for each in anywhere["ports"]}


def test_each_service_starts_as_its_manifest_says(k8s, consul, postgres, site, fyke, tmp_path):
    overlay = k8s / "overlays/example"
    (overlay / "secrets.env").write_text(
        f"FYKE_TOKEN={TOKEN}\nFYKE_DATABASE={postgres.new_database()}\n"
    )
    (tmp_path / "egress.txt").write_text("127.0.0.2 node-a\n127.0.0.3 node-a\n")
    fetchers = output_of(k8s / "generate_fetchers.py", tmp_path / "egress.txt")
    (overlay / "fetchers/deployments.yaml").write_text(fetchers)
    objects = built(overlay)
    # A loopback address for the node and for each pod stands in for their network namespaces.
    network = f"127.{os.getpid() % 200 + 20}.0"
    node, pods, probes = f"{network}.1", {}, []

    with contextlib.ExitStack() as stack:
        for name in (name for kind, name in objects if kind == "Deployment"):
            pod = objects["Deployment", name]["spec"]["template"]["spec"]
            (container,) = pod["containers"]
            pods[name] = ip = node if pod.get("hostNetwork") else f"{network}.{len(pods) + 2}"
            command, env = container_start(
                objects, container, {"status.hostIP": node, "status.podIP": ip}
            )
            assert (command[0], env["FYKE_CONSUL"]) == ("fyke", "http://${NODE_IP}:8500")
            env |= {"FYKE_CONSUL": "http://${AGENT}", "AGENT": f"127.0.0.1:{consul.port}"}
            env |= {"FYKE_ALLOW_NET": "127.0.0.0/8"}
            root = tmp_path / "pods" / name
            root.mkdir(parents=True)
            arguments = (word.replace("0.0.0.0", ip) for word in command[1:])
            stack.enter_context(running([FYKE, *arguments], env=env, cwd=root))
            kinds = ("startupProbe", "readinessProbe", "livenessProbe")
            probes += [f"{ip}:{container[kind]['grpc']['port']}" for kind in kinds]
        wait_until(lambda: all(health_of(each) == "SERVING" for each in probes), 120, "the probes")
        consul.wait_for("fetcher", 2)

        home = site({"/": "<title>Home</title>"})
        server = f"{pods['coordinator']}:7700"
        (tmp_path / "job.yaml").write_text(
            f"start: [{home.url}/]\nrules:\n  - fields:\n      title: css title:text\n"
        )
        done = fyke("run", "job.yaml", "--server", server, env={"FYKE_TOKEN": TOKEN}, status=0)
        assert [record["title"] for record in done.records] == ["Home"]
        assert {hit.client for hit in home.hits} <= {"127.0.0.2", "127.0.0.3"}
        http(f"http://{pods['console']}:7701/healthz")
    # The root file system is read-only.
    assert list((tmp_path / "pods").glob("*/*")) == []
