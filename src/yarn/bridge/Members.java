package schedspec;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.stream.IntStream;

/** Members that are not public, or whose class differs among versions of Hadoop. */
final class Members {
  private Members() {}

  /** Calls the first method of this name whose parameters take the arguments. */
  static Object call(Object target, String name, Object... arguments) throws Exception {
    for (Class<?> type = target.getClass(); type != null; type = type.getSuperclass()) {
      for (Method method : type.getDeclaredMethods()) {
        if (method.getName().equals(name) && takes(method.getParameterTypes(), arguments)) {
          method.setAccessible(true);
          return method.invoke(target, arguments);
        }
      }
    }
    throw new NoSuchMethodException(target.getClass().getName() + "." + name);
  }

  private static boolean takes(Class<?>[] types, Object[] arguments) {
    return types.length == arguments.length
        && IntStream.range(0, types.length).allMatch(at -> types[at].isPrimitive() || types[at].isInstance(arguments[at]));
  }

  static Field field(Class<?> type, String name) throws NoSuchFieldException {
    Field field = type.getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }
}
