package schedspec;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceInformation;
import org.apache.hadoop.yarn.exceptions.ResourceNotFoundException;
import org.apache.hadoop.yarn.util.resource.Resources;

/** One command's arguments. */
final class Command {
  private final Map<?, ?> fields;

  Command(Object fields) {
    this.fields = (Map<?, ?>) fields;
  }

  /** A map of keys and values that are given in turn. */
  static Map<String, Object> map(Object... pairs) {
    Map<String, Object> map = new HashMap<>();
    for (int at = 0; at < pairs.length; at += 2) {
      map.put((String) pairs[at], pairs[at + 1]);
    }
    return map;
  }

  Object get(String key) {
    return fields.get(key);
  }

  String text(String key) {
    return (String) get(key);
  }

  long number(String key) {
    return ((Number) get(key)).longValue();
  }

  boolean flag(String key) {
    return Boolean.TRUE.equals(get(key));
  }

  List<?> list(String key) {
    return (List<?>) get(key);
  }

  Map<?, ?> entries(String key) {
    return (Map<?, ?>) get(key);
  }

  /** The partition under "label". */
  String partition() {
    return get("label") == null ? "" : text("label");
  }

  /** With skipsUnknown, a resource type that is not configured is left out, as a NodeManager would. */
  Resource resource(String key, boolean skipsUnknown) throws Refusal {
    Resource resource = Resource.newInstance(0, 0);
    for (Map.Entry<?, ?> entry : entries(key).entrySet()) {
      try {
        resource.setResourceValue((String) entry.getKey(), ((Number) entry.getValue()).longValue());
      } catch (ResourceNotFoundException unknown) {
        if (!skipsUnknown) {
          throw new Refusal("bad-resource", "yarn.resource-types does not list " + entry.getKey());
        }
      }
    }
    return resource;
  }

  static Map<String, Long> amounts(Resource resource) {
    Map<String, Long> amounts = new HashMap<>();
    for (ResourceInformation one : (resource == null ? Resources.none() : resource).getResources()) {
      amounts.put(one.getName(), one.getValue());
    }
    return amounts;
  }
}
