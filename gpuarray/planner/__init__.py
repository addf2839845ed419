"""From recorded instructions to launches. It is a pure function, and needs no device. Private."""
