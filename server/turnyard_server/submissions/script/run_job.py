"""A job's process. It has a folder to itself, since Python lets a script's neighbours hide other modules."""

from turnyard_server.submissions.jobs import main

main()
