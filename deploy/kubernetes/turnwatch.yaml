# A ${NAME} here is read from the Secret.
access:
  read_tokens: ["${TURNWATCH_READ_TOKEN}"]
