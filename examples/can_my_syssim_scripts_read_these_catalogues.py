"""Can scripts written for SysSim read these catalogues? This one needs `pip install syssimpyplots==1.1.0`."""

import tempfile

from syssimpyplots.load_sims import compute_summary_stats_from_cat_obs

import syssim

catalog = syssim.simulate("max-amd", seed=1)
with tempfile.TemporaryDirectory() as folder:
    syssim.save(catalog, folder, format="syssim")
    _, summary = compute_summary_stats_from_cat_obs(file_name_path=f"{folder}/")
    print("Systems with 1, 2, ... detections, as SysSimPyPlots reads them:", summary["Nmult_obs"])
    print("Read back by syssim:", syssim.load(folder))
