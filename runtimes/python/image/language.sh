handler='python3 -u -B /opt/sless/sless_image.py'
caller='python3 -u -B /opt/sless/sless_run_once.py'
