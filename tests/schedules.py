"""Writes recordings of the scheduler, as if of a whole machine."""

import struct

import writer as w

COMMON = (
    "unsigned short common_type:2, unsigned char common_flags:1, unsigned char common_preempt_count:1, int common_pid:4"
)
TASK = "char comm[16]:16, pid_t pid:4, int prio:4"
FIELDS = {
    "switch": "char prev_comm[16]:16, pid_t prev_pid:4, int prev_prio:4, long prev_state:8, "
    "char next_comm[16]:16, pid_t next_pid:4, int next_prio:4",
    "waking": TASK + ", int target_cpu:4",
    "migrate_task": TASK + ", int orig_cpu:4, int dest_cpu:4",
    "stat_runtime": TASK + ", u64 runtime:8",
}
STATES = {"R": 0, "S": 1, "D": 2, "X": 16, "+": 256}


def format_text(number, name):
    text, offset = f"name: sched_{name}\nID: {number}\nformat:\n", 0
    for declaration, size in (field.split(":") for field in f"{COMMON}, {FIELDS[name]}".split(", ")):
        text += f"\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:{int(size == '4')};\n"
        offset += int(size)
        text += "\n" * declaration.endswith("common_pid")
    flags = ", ".join(f'{{ {1 << bit}, "{letter}" }}' for bit, letter in enumerate("SDTtXZPI"))
    state = f'"%s", REC->prev_state ? __print_flags(REC->prev_state, "|", {flags}) : "R"'
    return text + "\nprint fmt: " + (state if name == "switch" else '"%d", REC->pid') + "\n"


class Schedule(w.Recording):
    """Tracepoints have ids that are `shift` greater than those of other records, as in a container."""

    def __init__(self, names, cpus=2, shift=0):
        layout = w.BASIC | w.CPU | w.RAW | w.IDENTIFIER
        super().__init__([w.Event(f"sched:sched_{name}", layout, (i + 1,), 2, i + 1) for i, name in enumerate(FIELDS)])
        self.tracing_data({"sched": [format_text(i + 1, name) for i, name in enumerate(FIELDS)]})
        self.features[w.NRCPUS] = self.pack("II", cpus, cpus)
        self.names, self.running, self.shift = {0: "swapper", **names}, [0] * cpus, shift
        for tid, name in names.items():
            self.comm(name, tid, time=0)

    def kernel_id(self, tid):
        return tid and tid + self.shift

    def about(self, tid):
        return struct.pack("16sii", self.names[tid].encode(), self.kernel_id(tid), 120)

    def hit(self, name, time, cpu, body):
        event, tid = list(FIELDS).index(name), self.running[cpu]
        raw = self.raw(struct.pack("HBBi", event + 1, 0, 0, self.kernel_id(tid)) + body)
        self.sample(0x1000, tid, event=event, cpu=cpu, time=10**9 + time, mode=w.KERNEL, rest=raw)

    def switch(self, time, cpu, state, to):
        self.hit("switch", time, cpu, self.about(self.running[cpu]) + struct.pack("q", STATES[state]) + self.about(to))
        self.running[cpu] = to

    def wake(self, time, cpu, tid):
        self.hit("waking", time, cpu, self.about(tid) + struct.pack("i", cpu))

    def migrate(self, time, cpu, tid, to):
        self.hit("migrate_task", time, cpu, self.about(tid) + struct.pack("ii", cpu, to))

    def account(self, time, cpu, length):
        self.hit("stat_runtime", time, cpu, self.about(self.running[cpu]) + struct.pack("Q", length))


def random_schedule(random, steps, shift=0):
    """Returns it, and the delays of each thread."""
    names = {100 + i: f"job {i % 4}" for i in range(7)}
    schedule, time = Schedule(names, shift=shift), 0
    asleep, ready, delays, started = list(names), {}, {tid: [] for tid in names}, [0, 0]
    for _ in range(steps):
        time += random.randrange(1000, 90000)
        cpu, dice = random.randrange(2), random.random()
        old = schedule.running[cpu]
        if asleep and dice < 0.35:
            tid = asleep.pop(random.randrange(len(asleep)))
            schedule.wake(time, cpu, tid)
            ready[tid] = time
        elif ready and dice < 0.45:
            schedule.migrate(time, cpu, random.choice(list(ready)), 1 - cpu)
        elif ready or old:
            new = random.choice(list(ready)) if ready else 0
            state = random.choice("SSD+R" if new else "SD") if old else "R"
            if old:
                schedule.account(time - 1, cpu, time - started[cpu])
                ready.update({old: time}) if state in "R+" else asleep.append(old)
            schedule.switch(time, cpu, state, new)
            started[cpu] = time
            if new:
                delays[new].append(time - ready.pop(new))
    return schedule, delays
