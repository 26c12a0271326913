"""`python -m tfconfig_msgs` is `tfmsgs`."""

from tfconfig_msgs.cli import main

if __name__ == "__main__":
    main()
