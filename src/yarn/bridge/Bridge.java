package schedspec;

import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.util.JsonSerialization;

/** Serves commands, one JSON line each. It runs one case at a time, and ends when its input does. */
public final class Bridge {
  private Session session;

  private Bridge() {}

  @SuppressWarnings({"rawtypes", "unchecked"})
  public static void main(String[] arguments) throws IOException {
    PrintStream out = new PrintStream(new FileOutputStream(FileDescriptor.out), false, "UTF-8");
    System.setOut(System.err);
    Settings.forbidRemoteUrls();
    JsonSerialization<Map> json = new JsonSerialization<>(Map.class, false, false);
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    Bridge bridge = new Bridge();
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      out.print(json.toJson(bridge.reply(new Command(json.fromJson(line)))) + "\n");
      out.flush();
    }
    // Hadoop's idle timer threads would keep the process alive.
    Runtime.getRuntime().halt(0);
  }

  private Map<String, Object> reply(Command command) {
    Map<String, Object> reply = new HashMap<>();
    try {
      if (session != null) {
        session.manager.now = command.number("time");
      }
      try {
        reply.put("answer", answer(command));
      } catch (Refusal refusal) {
        reply.put("refusal", Command.map("code", refusal.code, "message", refusal.getMessage()));
      }
      if (session != null) {
        reply.put("news", session.takeNews());
      }
    } catch (Throwable error) {
      error.printStackTrace();
      return Command.map("error", error.toString());
    }
    return reply;
  }

  private Object answer(Command command) throws Exception {
    switch (command.text("type")) {
      case "read":
        return Settings.read(command);
      case "start":
        session = new Session(command);
        return session.timing();
      case "stop":
        session.manager.end();
        session = null;
        return null;
      case "refresh":
        session.manager.refresh(Settings.of(command));
        return session.timing();
      case "monitor":
        session.manager.runMonitors();
        return null;
      case "add_node":
        return session.nodes.add(command);
      case "resize_node":
        return session.nodes.resize(command);
      case "remove_node":
        return session.nodes.remove(command);
      case "heartbeats":
        return session.heartbeats(command);
      case "submit":
        return session.submit(command);
      case "ask":
        return session.ask(command);
      case "set_count":
        return session.setCount(command);
      case "end_container":
        return session.endContainer(command);
      case "end_app":
        return session.endApp(command);
      case "why":
        return new Explanation(session, command).text();
      default:
        return new Queues(session, command).answer();
    }
  }
}
