// Paje files for the tests and the benchmark.

const LAYOUTS = {
  containerType: "DefineContainerType Alias Type Name",
  stateType: "DefineStateType Alias Type Name",
  eventType: "DefineEventType Alias Type Name",
  variableType: "DefineVariableType Alias Type Name",
  linkType: "DefineLinkType Alias Type StartContainerType EndContainerType Name",
  value: "DefineEntityValue Alias Type Name Color:color",
  create: "CreateContainer Time:date Alias Type Container Name",
  set: "SetVariable Time:date Type Container Value:double",
  push: "PushState Time:date Type Container Value",
  pushWith: "PushState Time:date Type Container Value NOTE",
  pop: "PopState Time:date Type Container",
  start: "StartLink Time:date Type Container Value StartContainer Key Size:int",
  end: "EndLink Time:date Type Container Value EndContainer Key",
  popAt: "PopState Time:date Type Container Fname Lnumber:int",
  popWoken: "PopState Time:date Type Container INSTR_Wait",
  endPosted: "EndLink Time:date Type Container Value EndContainer Key Posted:double",
  event: "NewEvent Time:date Type Container Value",
};
const IDS = Object.fromEntries(Object.keys(LAYOUTS).map((name, id) => [name, id]));

export class Paje {
  /** `note` names the extra field of states. */
  constructor(note = "Note") {
    this.lines = Object.values(LAYOUTS).flatMap((layout, id) => {
      const [event, ...fields] = layout.replace("NOTE", note).split(" ");
      const typed = fields.map((field) => (field.includes(":") ? field : `${field}:string`));
      const lines = typed.map((field) => `% ${field.replace(":", " ")}`);
      return [`%EventDef Paje${event} ${id}`, ...lines, "%EndEventDef"];
    });
  }

  add(record, ...fields) {
    const quoted = fields.map((field) => (/[ #]/.test(field) ? `"${field}"` : field));
    this.lines.push(`${IDS[record]} ${quoted.join(" ")}`);
    return this;
  }

  state(type, container, value, start, end) {
    return this.add("push", start, type, container, value).add("pop", end, type, container);
  }

  message(from, to, start, end, bytes) {
    const key = this.lines.length;
    return this.add("start", start, "L", 0, "PTP", from, key, bytes).add(
      "end",
      end,
      "L",
      0,
      "PTP",
      to,
      key,
    );
  }

  toString() {
    return `${this.lines.join("\n")}\n`;
  }
}

/** Ranks `r0` and on, with the types `S` (phases), `M` (MPI calls), `L`, `E` and `V`. */
export function ranks(count, start = 0) {
  const paje = new Paje().add("containerType", "R", 0, "MPI");
  paje.add("stateType", "S", "R", "Phase").add("stateType", "M", "R", "MPI_STATE");
  paje.add("linkType", "L", 0, "R", "R", "MPI_LINK");
  paje.add("eventType", "E", "R", "Fault").add("variableType", "V", "R", "queue");
  for (let rank = 0; rank < count; rank++)
    paje.add("create", start, `r${rank}`, "R", 0, `rank-${rank}`);
  return paje;
}

/** Ten seconds, in which rank 1 waits from 4 s to 6 s for rank 0's message. */
export function lateSender() {
  const paje = ranks(2).add("value", "solve", "S", "solve", "0.1 0.2 0.4");
  paje.add("value", "tidy", "S", "tidy", "1 1 0.8");
  paje.add("pushWith", 0, "S", "r0", "solve", "first try").add("set", 0, "V", "r1", 3);
  paje.state("S", "r1", "assemble", 0, 4).state("S", "r0", "factor", 1, 2);
  paje.add("event", 3, "E", "r1", "retry").add("push", 4, "M", "r1", "MPI_Recv");
  paje.add("set", 5, "V", "r1", 12).state("S", "r0", "factor", 5, 5.5).add("pop", 6, "S", "r0");
  paje.add("push", 6, "M", "r0", "MPI_Send").message("r0", "r1", 6, 7, 4096);
  paje.add("pop", 6.5, "M", "r0").add("pop", 7, "M", "r1");
  return paje.state("S", "r0", "tidy", 7, 9).state("S", "r1", "output", 7, 10);
}

/** Each round of about a millisecond has four states and a message on each rank. */
export function ring(size, rounds) {
  const paje = ranks(size);
  for (let round = 0; round < rounds; round++) {
    const at = (share) => ((round + share) / 1000).toFixed(9);
    // Work that differs by rank and by round, and is the same on every run.
    const work = (rank) =>
      0.45 +
      0.3 *
        Math.sin((rank * 9) / size + (round * 14) / rounds) *
        Math.abs(Math.sin(rank + round * 7.3));
    for (let rank = 0; rank < size; rank++) {
      const [name, done] = [`r${rank}`, work(rank)];
      paje
        .state("S", name, "compute", at(0), at(done))
        .state("S", name, "pack", at(done), at(done + 0.05));
      paje.add("push", at(done + 0.05), "S", name, "send");
      paje.message(
        name,
        `r${(rank + 1) % size}`,
        at(done + 0.05),
        at(0.95),
        1024 * (1 + (rank % 4)),
      );
      paje.add("pop", at(done + 0.1), "S", name).state("S", name, "wait", at(done + 0.1), at(1));
    }
  }
  return paje;
}

/** Rank 0 solves for 5 s. Rank 1 waits for it, and so keeps rank 2 waiting too. */
export function chainOfWaits() {
  const paje = ranks(3);
  paje.state("S", "r1", "prepare", 0, 1).state("S", "r2", "prepare", 0, 1);
  paje.add("push", 0, "S", "r0", "solve").add("popAt", 5, "S", "r0", "src/solver.rs", 42);
  paje.state("S", "r0", "pack", 5, 5.5).state("M", "r0", "MPI_Send", 5.5, 5.6);
  paje.message("r0", "r1", 5.5, 6, 8).state("M", "r1", "MPI_Recv", 1, 6);
  paje.state("M", "r1", "MPI_Send", 6, 6.1).state("M", "r2", "MPI_Recv", 1, 6.5);
  paje
    .add("start", 6, "L", 0, "PTP", "r1", "k", 8)
    .add("endPosted", 6.5, "L", 0, "PTP", "r2", "k", 1);
  return paje.state("S", "r2", "output", 6.5, 8);
}

/** A worker is in `update` for 8 s. It waits 3 s for a lock, is ready for 1 s, and later sleeps for 2 s. */
export function lockedOut() {
  const paje = new Paje().add("containerType", "T", 0, "THREAD");
  paje.add("stateType", "S", "T", "STATE").add("stateType", "W", "T", "WAIT");
  paje.add("linkType", "L", 0, "T", "T", "WAIT_LINK");
  paje.add("create", 0, "a", "T", 0, "holder").add("create", 0, "b", "T", 0, "worker");
  paje.state("S", "a", "rehash", 0, 4).add("push", 0, "S", "b", "update");
  paje.add("push", 1, "W", "b", "lock").add("start", 4, "L", 0, "wake", "a", "k", 0);
  paje.add("popWoken", 5, "W", "b", "thread/a/4").add("end", 5, "L", 0, "wake", "b", "k");
  return paje.state("W", "b", "sleep", 5.5, 7.5).add("pop", 8, "S", "b");
}

/** Each second, a message passes down a line of ranks. In round 300, rank 0 is slow to `refine`. */
export function pipeline(size, rounds) {
  const paje = ranks(size);
  for (let round = 0; round < rounds; round++) {
    const at = (time) => (round + time).toFixed(6);
    const work = round === 300 ? 0.5 : 0.1 + (round % 7) / 100;
    paje.add("pushWith", round, "S", "r0", "step", `round-${round}`);
    paje.state("S", "r0", round % 150 === 0 ? "refine" : "solve", at(0.01), at(work));
    paje.add("pop", at(work), "S", "r0").add("set", round, "V", "r0", round % 5);
    paje.add("event", at(0.05), "E", "r0", "tick");
    for (let rank = 1; rank < size; rank++) {
      const [from, to, sent] = [`r${rank - 1}`, `r${rank}`, work + rank / 100];
      paje.state("M", from, "MPI_Send", at(sent), at(sent + 0.001));
      paje.message(from, to, at(sent), at(sent + 0.005), 8);
      paje.state("M", to, "MPI_Recv", at(0.02), at(sent + 0.005));
    }
  }
  return paje;
}
