package schedspec;

/** Hadoop's no, in its own words. */
final class Refusal extends Exception {
  private static final long serialVersionUID = 1;

  /** Null unless it is the bridge that found something missing. */
  final String code;

  Refusal(String code, String message) {
    super(message);
    this.code = code;
  }

  Refusal(Throwable error) {
    this(null, words(error));
  }

  /** The messages of an error and its causes, without those that only repeat another. */
  private static String words(Throwable error) {
    String own = error.getMessage() == null || error instanceof NumberFormatException ? error.toString() : error.getMessage();
    if (error.getCause() == null) {
      return own;
    }
    String inner = words(error.getCause());
    if (error.getMessage() == null || own.equals(error.getCause().toString())) {
      return inner;
    }
    return own.contains(inner) ? own : own + ": " + inner;
  }
}
