# Every step of online training, in order.
name: replay
