package schedspec;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLConnection;
import java.net.URLStreamHandler;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.GroupMappingServiceProvider;
import org.apache.hadoop.yarn.LocalConfigurationProvider;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** Reading a user's files with Hadoop's reader, and making the configuration that a case runs under. */
final class Settings {
  /** Hadoop's built-in defaults, which take longer to parse than most cases do to run. */
  private static final Configuration DEFAULTS = new Configuration(false);

  static {
    for (Map.Entry<String, String> entry : new YarnConfiguration()) {
      DEFAULTS.set(entry.getKey(), entry.getValue());
    }
    DEFAULTS.set(YarnConfiguration.RM_CONFIGURATION_PROVIDER_CLASS, NoFiles.class.getName());
    DEFAULTS.set("hadoop.security.group.mapping", GivenGroups.class.getName());
    DEFAULTS.set("hadoop.security.groups.negative-cache.secs", "0");
    // Otherwise the largest allocation ignores the nodes' sizes for the first seconds of real time.
    DEFAULTS.set(YarnConfiguration.RM_WORK_PRESERVING_RECOVERY_SCHEDULING_WAIT_MS, "0");
    DEFAULTS.set(YarnConfiguration.RM_MAX_COMPLETED_APPLICATIONS, "0");
  }

  private Settings() {}

  /** An include or an entity in a user's XML may name any URL. */
  static void forbidRemoteUrls() {
    URLStreamHandler refusing = new URLStreamHandler() {
      @Override
      protected URLConnection openConnection(URL url) {
        throw new IllegalArgumentException("the configuration names " + url + ", and schedspec fetches no URL");
      }
    };
    URL.setURLStreamHandlerFactory(scheme -> Arrays.asList("file", "jar", "jrt").contains(scheme) ? null : refusing);
  }

  /** Each key of the sources, with its expanded value and the name of the source that gave it. */
  static Object read(Command command) throws IOException, Refusal {
    Configuration all = new Configuration(false);
    Map<String, Object> read = new HashMap<>();
    String name = "";
    try {
      for (Object item : command.list("sources")) {
        Command source = new Command(item);
        name = source.text("name");
        all.addResource(source.get("pairs") == null ? new FileInputStream(name) : asXml(source.entries("pairs")), name);
        // Reading is lazy, and an error should name its own file.
        all.size();
      }
      command.entries("set").forEach((key, value) -> all.set((String) key, (String) value, "set"));
      for (Map.Entry<String, String> entry : all) {
        String[] sources = all.getPropertySources(entry.getKey());
        read.put(entry.getKey(), Command.map("value", all.get(entry.getKey()), "source", sources[sources.length - 1]));
      }
    } catch (RuntimeException error) {
      throw new Refusal(null, name + ": " + new Refusal(error).getMessage());
    }
    return read;
  }

  private static InputStream asXml(Map<?, ?> pairs) throws IOException {
    Configuration given = new Configuration(false);
    pairs.forEach((key, value) -> given.set((String) key, (String) value));
    ByteArrayOutputStream xml = new ByteArrayOutputStream();
    given.writeXml(xml);
    return new ByteArrayInputStream(xml.toByteArray());
  }

  static Configuration of(Command command) {
    Configuration configuration = new YarnConfiguration(DEFAULTS);
    command.entries("settings").forEach((key, value) -> configuration.set((String) key, (String) value));
    return configuration;
  }

  /** Keeps the ResourceManager from loading any file by itself. */
  public static final class NoFiles extends LocalConfigurationProvider {
    @Override
    public InputStream getConfigurationInputStream(Configuration configuration, String name) {
      // Given none, the scheduler would look for its file on the class path.
      boolean isNeeded = name.equals(YarnConfiguration.CS_CONFIGURATION_FILE);
      return isNeeded ? new ByteArrayInputStream("<configuration/>".getBytes(StandardCharsets.UTF_8)) : null;
    }
  }

  /** Users' groups as the spec gives them. By default, a user is in the one group of the same name. */
  public static final class GivenGroups implements GroupMappingServiceProvider {
    static final Map<String, List<String>> OF_USERS = new HashMap<>();

    @Override
    public List<String> getGroups(String user) {
      return OF_USERS.getOrDefault(user, Collections.singletonList(user));
    }

    @Override
    public void cacheGroupsRefresh() {}

    @Override
    public void cacheGroupsAdd(List<String> groups) {}
  }
}
