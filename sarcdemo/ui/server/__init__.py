"""What guards the page: who is asking, what they may run, how often, and the files that go in and out."""
