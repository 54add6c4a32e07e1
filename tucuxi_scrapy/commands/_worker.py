"""How a cluster's scrapyd runs a worker: in the user's folder, with Redis's URL on no command line."""

import os
import sys

from scrapy.cmdline import execute

if __name__ == "__main__":
    from tucuxi_scrapy.operations.cluster.servers import FOLDER_VARIABLE, REDIS_VARIABLE

    os.chdir(os.environ[FOLDER_VARIABLE])
    execute([*sys.argv, "-s", f"REDIS_URL={os.environ[REDIS_VARIABLE]}"])
