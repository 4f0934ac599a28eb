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
    this(null, innermost(error));
  }

  private static String innermost(Throwable error) {
    if (error.getCause() != null) {
      return innermost(error.getCause());
    }
    return error.getMessage() == null || error instanceof NumberFormatException ? error.toString() : error.getMessage();
  }
}
