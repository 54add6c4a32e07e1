"""One exchange with a host: its pace, its connection, and what is done if it moves or fails."""
