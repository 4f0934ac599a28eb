// A framework on npm's mesos-framework, with its own handling of offers and updates. It takes the same orders as those in Python.

const { Scheduler, Mesos } = require("mesos-framework");

const [masterUrl, port] = process.env.MESOS_MASTER.split(":");
const logging = { path: process.argv[2], fileName: "framework.log", level: "error" };
const scheduler = new Scheduler({ masterUrl, port, frameworkName: "test", logging, masterConnectionTimeout: 600 });
const tasks = {};

const orders = {
  run(name) {
    const commandInfo = new (Mesos.getMesos().CommandInfo)(null, null, true, "true");
    tasks[name] = { name: `executor-${name}.1`, commandInfo, resources: { cpus: 0.5, mem: 64, disk: 0, ports: 0 } };
    scheduler.pendingTasks.push(tasks[name]);
  },
  kill: name => scheduler.kill(tasks[name].taskId, tasks[name].runtimeInfo.agentId),
  stop: () => scheduler.teardown(),
};

scheduler.on("ready", () => scheduler.subscribe());
scheduler.on("sent_teardown", () => process.exit(0));
scheduler.on("error", error => console.error(error));
require("readline").createInterface({ input: process.stdin }).on("line", line => {
  const [order, name] = line.split(" ");
  orders[order](name);
});
