"""Real servers for tests and benchmarks, each on a free port with its own folder.

    with self_contained(folder) as site:     # or distributed(folder, workers=2)
        site.url, site.client                # an httpx.Client
        job = site.mine(site.upload(b"1 2:3:1 2\\n")["id"], min_utility=1)

Keyword arguments are settings: `self_contained(folder, max_queued_jobs=2)`.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import psycopg
import pytest
import redis

# The first start on a machine compiles the kernels, and the machine may be busy.
PATIENCE = 240
MOTHERLODE = [sys.executable, "-c", "from motherlode.cli import main; main()"]


def free_port():
    """It is left in TIME_WAIT: a server can bind it, but the system hands it to nobody meanwhile."""
    with socket.create_server(("127.0.0.1", 0)) as probe, socket.create_connection(probe.getsockname()):
        probe.accept()[0].close()
        return probe.getsockname()[1]


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def eventually(condition, what, seconds=PATIENCE):
    """Poll until `condition()` is true, and return it."""
    began = time.monotonic()
    while not (found := condition()):
        if (waited := time.monotonic() - began) > seconds:
            raise TimeoutError(f"Waited {seconds} s for {what}")
        time.sleep(min(0.02 + waited / 10, 0.5))  # Polling must not take the CPU from what it waits for.
    return found


def environment(**settings):
    """This process's, with only the given settings."""
    inherited = ("MOTHERLODE_CACHE_DIR",)
    kept = {k: v for k, v in os.environ.items() if k in inherited or not k.startswith("MOTHERLODE_")}
    return kept | {f"MOTHERLODE_{name.upper()}": str(value) for name, value in settings.items()}


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def has_loaded(process, library):
    with suppress(psutil.NoSuchProcess):
        return any(library in mapping.path for mapping in process.memory_maps())
    return False


def is_asleep(process):
    """Whether all its threads were waiting at one moment.

    A thread with work is runnable however little of the processor it gets, so a busy machine changes nothing.
    Threads are read one by one; two equal readings show that none woke in between.
    """

    def reading():
        threads = [psutil.Process(thread.id) for thread in process.threads()]
        return [(thread.pid, thread.status(), thread.num_ctx_switches()) for thread in threads]

    with suppress(psutil.NoSuchProcess):
        first = reading()
        return all(status == psutil.STATUS_SLEEPING for _, status, _ in first) and reading() == first
    return False


class Program:
    """A process that can be stopped and started again. Its output goes to `log`."""

    polite_signal = signal.SIGTERM

    def __init__(self, command, log, **options):
        self.command, self.log, self.options = list(map(str, command)), Path(log), options
        self.process = None

    def __enter__(self):
        self.launch()
        return self

    def __exit__(self, *_):
        self.stop()

    def launch(self):
        with self.log.open("ab") as output:
            self.process = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **self.options
            )

    def start(self):
        self.launch()
        self.wait_until_up()

    def answers(self):
        return True

    def wait_until_up(self):
        def up():
            assert self.process.poll() is None, f"{self.command} exited:\n{self.log.read_text()}"
            return self.answers()

        eventually(up, f"{self.command} to answer")

    def family(self):
        """The process, then its descendants."""
        if self.process.poll() is not None:
            return []
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def signal_family(self, number):
        for member in self.family():
            with suppress(psutil.NoSuchProcess):
                member.send_signal(number)

    def kill(self):
        """As a power cut would."""
        self.signal_family(signal.SIGKILL)
        self.process.wait()

    def stop(self):
        self.signal_family(signal.SIGCONT)
        self.process.send_signal(self.polite_signal)
        try:
            self.process.wait(30)
        except subprocess.TimeoutExpired:
            self.kill()


def installed(name):
    if not (program := shutil.which(name, path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))):
        pytest.skip(f"{name} is not installed")
    return program


def self_signed(folder, name):
    """A certificate for this `subjectAltName`, which is its own authority, and its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test -addext"
    command = [installed("openssl"), *make.split(), f"subjectAltName={name}", "-out", certificate]
    subprocess.run([*command, "-keyout", key], check=True, capture_output=True)
    return certificate, key


class Redis(Program):
    """It saves nothing, so it restarts empty. With `tls`, its certificate is for 127.0.0.1 alone."""

    def __init__(self, folder, tls=False):
        self.port = free_port()
        self.url, listening = f"redis://127.0.0.1:{self.port}/0", ["--port", self.port]
        if tls:
            self.certificate, key = self_signed(folder, "IP:127.0.0.1")
            self.url = f"rediss://127.0.0.1:{self.port}/0?ssl_ca_certs={self.certificate}"
            listening = ["--port", 0, "--tls-port", self.port, "--tls-auth-clients", "no"]
            listening += ["--tls-cert-file", self.certificate, "--tls-key-file", key]
        command = [
            installed("redis-server"),
            "--bind",
            "127.0.0.1",
            *listening,
            "--save",
            "",
            "--dir",
            folder,
        ]
        super().__init__(command, folder / "redis.log")

    def answers(self):
        with suppress(redis.RedisError), redis.Redis.from_url(self.url, retry=None) as client:
            return client.ping()
        return False


class Postgres(Program):
    polite_signal = signal.SIGINT  # SIGTERM would wait for every client to leave.

    def __init__(self, folder):
        packaged = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
        if not (initdb := shutil.which("initdb", path=os.pathsep.join([os.environ["PATH"], *packaged]))):
            pytest.skip("PostgreSQL's initdb is not installed")
        # PostgreSQL refuses to run as root, and another user cannot enter root's temporary folders.
        self.data = Path(tempfile.mkdtemp(prefix="motherlode-postgres-"))
        options = {"cwd": self.data}
        if os.geteuid() == 0:
            shutil.chown(self.data, "nobody")
            options["user"] = "nobody"
        create = [
            initdb,
            "-D",
            self.data,
            "-U",
            "motherlode",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-locale",
            "-N",
        ]
        subprocess.run(create, check=True, capture_output=True, **options)
        self.port, self._databases = free_port(), 0
        command = [
            Path(initdb).with_name("postgres"),
            "-D",
            self.data,
            "-h",
            "127.0.0.1",
            "-p",
            self.port,
            "-k",
            "",
        ]
        super().__init__(command, folder / "postgres.log", **options)

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.data)

    def url(self, database="postgres"):
        return f"postgresql://motherlode@127.0.0.1:{self.port}/{database}"

    def answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url(), connect_timeout=2):
            return True
        return False

    def new_database(self):
        self.wait_until_up()
        self._databases += 1
        self.execute(f"CREATE DATABASE site_{self._databases}")
        return self.url(f"site_{self._databases}")

    def execute(self, *statements):
        with psycopg.connect(
            self.url(), autocommit=True, options="-c default_transaction_read_only=off"
        ) as connection:
            for statement in statements:
                connection.execute(statement)


class PgBouncer(Program):
    """In transaction mode, handing each transaction to the next of a few server connections."""

    def __init__(self, folder, postgres):
        self.port, self._postgres = free_port(), postgres
        settings = postgres.data / "pgbouncer.ini"  # It too refuses to run as root.
        settings.write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=motherlode\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\nauth_type = any\n"
            "pool_mode = transaction\ndefault_pool_size = 4\nserver_round_robin = 1\n"
        )
        settings.chmod(0o644)
        super().__init__([installed("pgbouncer"), settings], folder / "pgbouncer.log", **postgres.options)

    def answers(self):
        return is_listening(self.port)

    def new_database(self):
        self.wait_until_up()
        return self._postgres.new_database().replace(f":{self._postgres.port}/", f":{self.port}/")


class Nginx(Program):
    """A proxy with these `location` blocks."""

    def __init__(self, folder, locations):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        spools = "".join(f"{kind}_temp_path {folder}/nginx-{kind};" for kind in kinds)
        (settings := folder / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {folder}/nginx.pid; events {{}} "
            f"http {{ access_log off; {spools} server {{ listen 127.0.0.1:{self.port}; {locations} }} }}"
        )
        super().__init__([installed("nginx"), "-e", "stderr", "-c", settings], folder / "nginx.log")

    def answers(self):
        return is_listening(self.port)


class Api(Program):
    def __init__(self, folder, settings):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        command = [*MOTHERLODE, "serve", "--port", self.port]
        super().__init__(command, folder / f"api-{self.port}.log", env=environment(**settings))

    def answers(self):
        return is_listening(self.port)


class Site:
    """One service: its API, and whatever else it runs on. Leaving the `with` block stops them all."""

    def __init__(self, folder, stack, settings):
        self.folder, self.settings, self._stack = folder, settings, stack
        self.workers, self.redis, self.postgres = [], None, None
        self._least_slots = _slots(settings)
        self.api = stack.enter_context(Api(folder, settings))
        self.url = self.api.url
        self.client = stack.enter_context(httpx.Client(base_url=self.url, timeout=PATIENCE, trust_env=False))

    def add_worker(self, spawning=False, **settings):
        """`spawning` starts its children as macOS does, in place of forking them."""
        start = "import billiard; billiard.set_start_method('spawn', force=True); " * spawning
        command = [*MOTHERLODE[:-1], start + MOTHERLODE[-1], "worker"]
        self._least_slots = min(self._least_slots, _slots(self.settings | settings))
        log, env = self.folder / f"worker-{len(self.workers)}.log", environment(**self.settings | settings)
        self.workers.append(self._stack.enter_context(Program(command, log, env=env)))
        return self.workers[-1]

    def wait_until_ready(self, workers=1):
        """Until that many workers are alive, and have loaded the miner."""

        def ready():
            for program in self.workers:
                assert program.process.poll() in (None, 0, -signal.SIGKILL), program.log.read_text()
            state = self.client.get("/readyz").json()
            # A process that has yet to report is in neither count, so their being equal is not enough.
            # And one that was killed stays in both for a lease, so the processes are counted too.
            slots = min(state.get("slots", 0), len(self.miners()))
            has_all = state.get("workers", 0) >= workers and slots >= workers * self._least_slots
            return has_all and state.get("ready_slots") == state.get("slots")

        self.api.wait_until_up()
        eventually(ready, "the workers")

    def miners(self):
        """The mining processes: those that have loaded kernels, but not to read files or compile."""
        children = [child for program in self.workers or [self.api] for child in program.family()[1:]]
        loaded = [child for child in children if is_alive(child) and has_loaded(child, "llvmlite")]
        working = [child for child in loaded if child.name() != "motherlode-read"]
        return [child for child in working if "compile_for_parent" not in " ".join(child.cmdline())]

    def wait_until_idle(self):
        eventually(lambda: all(map(is_asleep, self.miners())), "the miners to rest")

    def command(self, *arguments, **settings):
        """Run `motherlode ...` with this site's settings."""
        env = environment(**self.settings | settings)
        return subprocess.run([*MOTHERLODE, *arguments], env=env, capture_output=True, text=True, check=False)

    def upload(self, content, name="data.txt", **options):
        return _json(self.client.post("/v1/datasets", files={"file": (name, content)}, data=options), 201)

    def submit(self, dataset_id, **spec):
        return _json(self.client.post("/v1/jobs", json={"dataset_id": dataset_id, **spec}), 202)

    def job(self, job_id, wait=0):
        return _json(self.client.get(f"/v1/jobs/{job_id}", params={"wait": wait}), 200)

    def finish(self, job_id):
        return self.job(job_id, wait=PATIENCE - 10)

    def mine(self, dataset_id, **spec):
        """The job, once it has succeeded."""
        job = self.finish(self.submit(dataset_id, **spec)["id"])
        assert job["status"] == "succeeded", job
        return job


def _slots(settings):
    """A worker's mining processes."""
    return int(settings.get("concurrency") or min(int(settings.get("cores", 1)), 8))


def _json(response, status):
    assert response.status_code == status, f"{response.status_code}: {response.text}"
    return response.json()


@contextmanager
def self_contained(folder, **settings):
    """`motherlode serve` on SQLite, with its own mining processes."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        site = Site(folder, stack, {"data_dir": folder / "data", "cores": 2} | settings)
        site.wait_until_ready()
        yield site


@contextmanager
def distributed(folder, workers=1, **settings):
    """The API and Celery workers of one core each, on their own Redis and PostgreSQL."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        broker, postgres = stack.enter_context(Redis(folder)), stack.enter_context(Postgres(folder))
        urls = {"database_url": postgres.new_database(), "broker_url": broker.url}
        broker.wait_until_up()
        site = Site(folder, stack, {"cores": 1} | urls | settings)
        site.redis, site.postgres = broker, postgres
        for _ in range(workers):
            site.add_worker()
        site.wait_until_ready(workers)
        yield site
