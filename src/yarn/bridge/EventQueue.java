package schedspec;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.hadoop.yarn.event.Dispatcher;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.event.EventHandler;
import org.apache.hadoop.yarn.server.resourcemanager.RMFatalEvent;

/** A dispatcher with no thread. State machines post events in mid-transition, so those wait for {@link #drain}. */
@SuppressWarnings({"rawtypes", "unchecked"})
final class EventQueue implements Dispatcher {
  private final Map<Class<?>, List<EventHandler>> handlers = new HashMap<>();
  private final ArrayDeque<Event> events = new ArrayDeque<>();

  /** Sees each event after its handlers have. */
  Consumer<Event<?>> observer = event -> {};

  @Override
  public EventHandler<Event> getEventHandler() {
    return events::add;
  }

  @Override
  public void register(Class<? extends Enum> type, EventHandler handler) {
    handlers.computeIfAbsent(type, any -> new ArrayList<>()).add(handler);
  }

  void send(Event<?> event) {
    events.add(event);
    drain();
  }

  void drain() {
    for (Event event = events.poll(); event != null; event = events.poll()) {
      if (event instanceof RMFatalEvent) {
        throw new IllegalStateException(((RMFatalEvent) event).getExplanation());
      }
      for (EventHandler handler : handlers.getOrDefault(event.getType().getDeclaringClass(), Collections.emptyList())) {
        handler.handle(event);
      }
      observer.accept(event);
    }
  }
}
